import { APPROVAL, QUESTION, SHELL } from '../examples.ts'
import { agentrq } from '../networks/agentrq.ts'
import { bcn } from '../networks/bcn.ts'
import { orgx, SEARCH } from '../networks/orgx.ts'
import type { Scenario } from '../scenario.ts'
import { type Exchange, rehearsal } from './rehearsal.ts'
import { vk } from './vk.ts'

const sum: Exchange = { example: SHELL, expects: 'The shell says 42.' }

export const scenarios: Scenario[] = [
  rehearsal(bcn, [
    sum,
    { example: APPROVAL, allows: false, expects: 'not allowed' },
    { example: APPROVAL, allows: true, expects: 'I created' },
  ]),
  rehearsal(agentrq, [sum, { example: QUESTION, picks: 'Staging', expects: 'You chose: Staging' }]),
  rehearsal(orgx, [sum, { example: SEARCH, expects: 'the release plan' }]),
  vk,
]
