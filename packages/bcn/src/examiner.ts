// This row's part of `workhitch doctor`. The address and the credential are the transport row's.
import type { Exam, OtherRow, Work } from '@workhitch/dsh-core'
import { type Config, misplacedKey, noTransport, transportIdOf } from './config.ts'
import { checkRow } from './settings.ts'

export async function isOn(exam: Exam<Config>): Promise<boolean> {
  return ((await transportOf(exam)?.isOn()) ?? true) || misplacedKey(exam.config) !== undefined
}

export function work({ config }: Exam<Config>): Work {
  return { settings: config }
}

export async function check(exam: Exam<Config>): Promise<void> {
  if (!transportOf(exam)) throw noTransport(exam.id, transportIdOf(exam.config))
  checkRow(exam.id, exam.config)
}

function transportOf({ others, config }: Exam<Config>): OtherRow | undefined {
  return others.find(row => row.id === transportIdOf(config))
}
