// A model cannot answer with nothing, so it writes one agreed word. That word never reaches the group.
import type { RunEvent } from '@workhitch/dsh-core'

export const NO_REPLY = 'NO_REPLY'
/** The core puts it before the text of each step but the first. */
const STEP_SEPARATOR = '\n\n'

export type TextEvent = Extract<RunEvent, { type: 'text' }>

/** A run's text without a closing step that is only the word. Empty if nothing else was said. */
export function spokenText(text: string, closingOffset: number): string {
  const isSilenced = text.slice(closingOffset).trim() === NO_REPLY
  const spoken = isSilenced ? text.slice(0, Math.max(closingOffset - STEP_SEPARATOR.length, 0)) : text
  return spoken.trim() ? spoken : ''
}

/** Holds back the start of a step while it may still turn out to be the word, since a delta cannot be withdrawn. */
export class SilenceGate {
  #held = ''
  /** What has come since each place where a step may have begun, as long as that may be the word. */
  #doubts: string[] = []

  pass({ text, offset }: TextEvent): TextEvent | undefined {
    if (offset === 0 || text.startsWith(STEP_SEPARATOR)) this.#doubts.push('')
    const doubts = this.#doubts.map(doubt => (doubt + text).trimStart())
    this.#doubts = [...new Set(doubts)].filter(doubt => NO_REPLY.startsWith(doubt.trimEnd()))
    const held = this.#held
    this.#held = this.#doubts.length > 0 ? held + text : ''
    return this.#doubts.length > 0 ? undefined : { type: 'text', text: held + text, offset: offset - held.length }
  }
}
