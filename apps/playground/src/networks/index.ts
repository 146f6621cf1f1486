import type { Network } from '../network.ts'
import { agentrq } from './agentrq.ts'
import { bcn } from './bcn.ts'
import { orgx } from './orgx.ts'

/** Those that the page shows. */
export const networks: Network[] = [bcn, agentrq, orgx]
