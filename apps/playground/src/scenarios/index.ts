import type { Scenario } from '../scenario.ts'
import { agentrq } from './agentrq.ts'
import { approval } from './approval.ts'
import { bcn } from './bcn.ts'
import { orgx } from './orgx.ts'
import { vk } from './vk.ts'

export const scenarios: Scenario[] = [bcn, approval, agentrq, orgx, vk]
