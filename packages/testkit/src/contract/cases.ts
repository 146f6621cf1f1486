// What the files of the suite share.
import { expect, type TestContext } from 'vitest'
import type { Script } from '../model/scripted-model.ts'
import { calls, type Step } from '../model/steps.ts'
import type { Setup, World } from './world.ts'

/** Declares a case on the suite's shared worker, configured as it asks. */
export type Case = (title: string, setup: Setup, body: (world: World, test: TestContext) => Promise<void>) => void

/** With one slot, a second job waits in the queue whatever its conversation. */
export const ONE_SLOT: Setup = { row: { maxRunningRuns: 1 } }

export const completed = (text: string): object => ({ state: 'completed', text: expect.stringContaining(text) })

export const failed = (cause: RegExp): object => ({ state: 'failed', text: expect.stringMatching(cause) })

/** Hands the script's prompt to a subagent, and waits for it. */
export const delegates = ({ prompt }: Script<string>): Step =>
  calls('subagent', { description: 'Help out', prompt, run_in_background: false })
