import type { Context } from '@deepseek-ai/cordis'
import type { Redactor, Reporter } from '@workhitch/dsh-link'
import type { Config } from './config.ts'

/** What every part of the core is given. */
export interface Surroundings {
  ctx: Context
  config: Config
  /** This profile's folder under the DSH home. */
  folder: string
  redactor: Redactor
  reporter: Reporter
}
