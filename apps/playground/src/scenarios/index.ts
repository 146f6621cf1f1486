import type { Scenario } from '../scenario.ts'
import { approval } from './approval.ts'
import { bcn } from './bcn.ts'
import { orgx } from './orgx.ts'

export const scenarios: Scenario[] = [bcn, approval, orgx]
