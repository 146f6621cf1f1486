import type { Scenario } from '../scenario.ts'
import { bcn } from './bcn.ts'

export const scenarios: Scenario[] = [bcn]
