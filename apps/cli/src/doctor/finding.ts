import { explain } from '../core.ts'

export interface Finding {
  subject: string
  state: 'ok' | 'off' | 'warning' | 'failed'
  detail: string
  remedy?: string
  /** It is the running worker's word, and no check of the settings. */
  isLive?: true
}

export function failure(subject: string, error: unknown, usualRemedy: string): Finding {
  const { cause, remedy } = explain(error, usualRemedy)
  return { subject, state: 'failed', detail: cause, remedy }
}

export function hasFailure(findings: Finding[]): boolean {
  return findings.some(({ state }) => state === 'failed')
}
