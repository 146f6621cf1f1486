// What the command asks of its row inside DSH, and what it gets back.
import type { Exam } from '@workhitch/dsh-core'
import type { Profile } from '@workhitch/dsh-host'
import type { Finding } from '../doctor/finding.ts'

export const CORE_ROW = 'workhitch'

export interface RowToExamine {
  id: string
  config?: unknown
  disabled?: unknown
  moduleUrl: string
  guide?: { url: string; plugin: string }
}

export interface Subject {
  profile: Profile
  rows: RowToExamine[]
  withheld: Exam['withheld']
}

export interface Tasks {
  examine: { given: Subject; result: { findings: Finding[]; hasNetwork: boolean } }
  login: { given: Subject & { id: string; port: number; opensBrowser: boolean }; result: null }
  /** The secrets come on stdin. The result names those that were left out, as another value is stored. */
  store: { given: null; result: string[] }
}

export interface SecretToStore {
  name: string
  value: string
  replaces: boolean
}

export type Order = {
  [Name in keyof Tasks]: { task: Name; given: Tasks[Name]['given']; answerPath: string }
}[keyof Tasks]

export type Answer = { result: unknown } | { cause: string; remedy: string }
