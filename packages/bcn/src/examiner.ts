// This row's part of `workhitch doctor`. The address and the credential are the transport row's.
import type { Exam, OtherRow, Work } from '@workhitch/dsh-core'
import { type Config, noTransport } from './config.ts'

export async function isOn(exam: Exam<Config>): Promise<boolean> {
  return (await transportOf(exam)?.isOn()) ?? true
}

export function work({ config }: Exam<Config>): Work {
  return { settings: config }
}

export async function check(exam: Exam<Config>): Promise<void> {
  if (!transportOf(exam)) throw noTransport(exam.id, exam.config.transport.trim())
}

function transportOf({ others, config }: Exam<Config>): OtherRow | undefined {
  return others.find(row => row.id === config.transport.trim())
}
