// What a package tells the `workhitch` command about its plugins. It exports them from `./guide`, as `guides: Guide[]`.
// That module is also loaded outside DSH, so it may import DSH's packages only behind `examiner`.
import type { Context } from '@deepseek-ai/cordis'
import type { Profile } from '@workhitch/dsh-host'
import type { NetworkDefinition } from '../network.ts'

export interface Guide {
  /** Its subpath in a bundle of several plugins. */
  plugin: string
  /** The id of the row that its package inserts. */
  row: string
  /** What `setup` calls the network. Guides with one title are set up together; one with none is always set up. */
  title?: string
  fields?: Field[]
  /** Values that `setup` gives the row, over what it has. */
  sets?: Record<string, unknown>
  /** Values that `setup` gives the row, where it has none. */
  fills?: Record<string, unknown>
  replaces?: Predecessor
  /** The name after `workhitch login`. */
  login?: string
  examiner?(this: void): Promise<Examiner>
}

/** Something that `setup` takes from a flag, the environment or a prompt. */
export type Field = {
  label: string
  variable: string
  isOptional?: boolean
  /** Says what is wrong with a value, without repeating it. */
  fault?(value: string): Promise<string | undefined>
} & (
  | { kind: 'text'; key: string; flag?: string; initial?: string }
  /** Stored as an absolute path. */
  | { kind: 'folder'; key: string; flag?: string }
  /** A yes is stored as `true`. The variable says yes with `1`. */
  | { kind: 'consent'; key: string; flag?: string }
  /**
   * Stored in DSH's credentials, under the variable's name, which all profiles share. With `refKey` the profile gets a
   * name of its own: that key of the row holds it, and the key `inPlaceOf` is removed.
   */
  | { kind: 'secret'; refKey?: string; inPlaceOf?: string }
  /** A secret that is stored nowhere, and reaches only the worker that `setup` starts. */
  | { kind: 'one-time' }
)

/** The package whose settings `setup` moves over, and which it then removes. */
export interface Predecessor {
  package: string
  row: string
  /** The keys that keep their meaning. By default all. */
  keys?: string[]
  /** A second row that a repeated row of the predecessor needs, here. */
  companion?(id: string): { plugin: string; id: string; config: object }
}

/** Runs in a DSH of the same home that has none of the profile's plugins. It must take no work and use up nothing. */
export interface Examiner {
  /** A row that is off is not checked. By default every row is on. */
  isOn?(exam: Exam): boolean | Promise<boolean>
  /** For a network: what the core would be told, so that it can check the model and the directory. */
  work?(exam: Exam): Work
  /** A throw counts as a fault in the row's settings. */
  check(exam: Exam): Promise<void>
  login?(exam: Exam, options: LoginOptions): Promise<void>
}

export interface Exam<Config = object> {
  /** Has the launch environment and the credentials. */
  ctx: Context
  /** The profile under examination, which is not the one of `ctx`. */
  profile: Profile
  id: string
  /** With `!!js` values worked out, and the plugin's `Config` schema applied. */
  config: Config
  /** The other enabled rows of Workhitch. */
  others: OtherRow[]
  /** The `one-time` fields that the worker will get and this process has not, each with what its `fault` said. */
  withheld: { variable: string; fault?: string }[]
  /** Masks the value in every finding. */
  addSecret(this: void, secret: string): void
  /** Records what `body` returns or throws. An error's own `remedy` goes before the one given here. */
  check(subject: string, remedy: string, body: () => Verdict | Promise<Verdict>): Promise<void>
}

export interface OtherRow {
  id: string
  isOn(): Promise<boolean>
  /** Nothing unless the row is a network that is on. */
  work(): Promise<Work | undefined>
}

export type Work = Pick<NetworkDefinition, 'settings' | 'givesEachRunItsCwd'>

/** What was found to be in order, or a warning. */
export type Verdict = string | { warning: string; remedy: string }

export interface LoginOptions {
  /** Of the loopback address to which the browser returns; 0 for any. */
  port: number
  opensBrowser: boolean
  signal: AbortSignal
}
