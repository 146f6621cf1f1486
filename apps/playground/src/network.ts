// A network as the person on it sees it. The demo and the page both work from this description.
import type { Environment, FaultFront, ModelRequest, PatchEntry, Step } from '@workhitch/dsh-testkit'
import type { Example } from './examples.ts'

/** The longest wait to reconnect. The default is longer than anyone wants to watch. */
export const RECONNECT_MS = 2000

export interface Network {
  /** The row that reports the link's state. */
  id: string
  title: string
  /** What a real worker needs to join it. */
  variables: string[]
  /** What is particular to it, in a sentence or two. */
  note: string
  examples: Example[]
  /** The scripted model's last call, for a prompt from this network. */
  wrapUp?(request: ModelRequest): Step | undefined
  start(): Promise<Counterpart>
}

/** A running stand-in. */
export interface Counterpart extends AsyncDisposable {
  env: Environment
  rows: PatchEntry[]
  faults: FaultFront
  /** Throws if the network cannot take work now. */
  send(text: string): Promise<Thread>
}

export interface Thread {
  read(): { state: ThreadState; entries: Entry[] }
  followUp?(text: string): Promise<void>
  cancel(): Promise<void>
}

export type ThreadState = 'open' | 'answered' | 'failed' | 'cancelled'

export type Entry = { kind: 'person' | 'agent' | 'tool' | 'notice'; text: string } | Approval | Questions

interface Card {
  id: string
  text: string
  isOpen: boolean
}

export interface Approval extends Card {
  kind: 'approval'
  /** The command, or whatever else is to be approved. */
  subject: string
  decide(allow: boolean): Promise<unknown>
}

export interface Questions extends Card {
  kind: 'questions'
  questions: { text: string; options: string[]; multiSelect: boolean }[]
  /** One answer for each question, in order. */
  answer(answers: Answer[]): Promise<unknown>
}

export interface Answer {
  picks: string[]
  typed: string
}

export function openCards(thread: Thread): (Approval | Questions)[] {
  return thread.read().entries.flatMap(entry => ('isOpen' in entry && entry.isOpen ? entry : []))
}
