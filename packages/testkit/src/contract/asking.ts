// Promise 5 with the interaction bridge installed, for every network that can ask: only a clear yes grants.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, it } from 'vitest'
import { asks, runsEscalated, says } from '../model/steps.ts'
import { until } from '../until.ts'
import { completed, ONE_SLOT } from './cases.ts'
import type { ContractNetwork, SeenRequest } from './network.ts'
import { type Job, type Setup, World } from './world.ts'

const QUESTION = { id: 'colour', question: 'Which colour?', options: [{ label: 'Red' }, { label: 'Blue' }] }

interface Asked {
  job: Job
  request: SeenRequest
  /** Waits for the job's end. */
  wasRun: () => Promise<boolean>
}

/** Takes the network as `describeContract` does, and adds the bridge. Its assignments need `requests`. */
export function describeAsking(network: ContractNetwork): void {
  describe(`asking a person on ${network.id}, under ${network.profile ?? 'base'}`, () => {
    let world: World
    beforeAll(async () => {
      world = await World.create({ ...network, packages: [...network.packages, 'interactions'] })
      await world.start()
    })
    afterAll(() => world[Symbol.asyncDispose]())

    const requestOf = ({ assignment, script }: Job): Promise<SeenRequest> =>
      until(`a request of "${script.prompt}"`, () => assignment.requests?.()[0])

    /** Has the agent ask to create a file. */
    async function askToTouch(file: string, setup: Setup = {}): Promise<Asked> {
      await world.configure(setup)
      const job = await world.assign(runsEscalated(`touch ${file}`), says('That is all.'))
      const wasRun = async (): Promise<boolean> => {
        await job.ended()
        return existsSync(join(world.dsh.workspace, file))
      }
      return { job, wasRun, request: await requestOf(job) }
    }

    it('shows the command, and runs it once it is allowed', async () => {
      const { job, request, wasRun } = await askToTouch('allowed')
      expect(request.text).toContain('touch allowed')

      await request.allow()

      expect(await wasRun()).toBe(true)
      expect(await job.ended()).toEqual(completed('That is all.'))
    })

    it.each(['deny', 'answerUnclearly'] as const)('does not run the command after %s', async verdict => {
      const { job, request, wasRun } = await askToTouch(verdict)

      await request[verdict]()

      expect(await wasRun()).toBe(false)
      expect(await job.ended()).toEqual(completed('That is all.'))
    })

    it('gives each answer to its own run, and frees the slot while a run waits', async () => {
      const first = await askToTouch('first', ONE_SLOT)
      if (world.far.maxRunningRuns === 1) await first.request.deny()
      const second = await askToTouch('second', ONE_SLOT)

      await second.request.allow()
      expect(await second.wasRun()).toBe(true)
      if (world.far.maxRunningRuns !== 1) await first.request.deny()

      expect(await first.wasRun()).toBe(false)
    })

    it.each([
      ['a reconnect', () => world.reconnecting(() => world.far.server.faults.cut(0))],
      ["an edit of the network's row", () => world.configure({ row: { maxRunMs: 600_000 } })],
    ])('honours an approval given after %s', async (what, disturb) => {
      const { job, wasRun } = await askToTouch(what.replaceAll(/\W/g, '-'))

      await disturb()
      const cards = world.far.repeatsCards ? 2 : 1
      await (await until('the card', () => job.assignment.requests?.()[cards - 1])).allow()

      expect(await wasRun()).toBe(true)
      expect(job.assignment.requests?.()).toHaveLength(cards)
    })

    it('masks secrets in what it shows', async () => {
      const [secret = ''] = world.far.secrets().slice(-1)
      const { request, wasRun } = await askToTouch(`masked # ${secret}`)

      expect(request.text).toContain('touch masked')
      expect(request.text).not.toContain(secret)
      await request.deny()
      await wasRun()
    })

    it('denies when the bridge is unloaded', async () => {
      const { job, wasRun } = await askToTouch('unloaded')

      await world.configure({ more: [{ id: 'workhitch-interactions', disabled: true }], keepsLink: true })

      expect(await wasRun()).toBe(false)
      expect(await job.ended()).toEqual(completed('That is all.'))
      await world.configure({ keepsLink: true })
    })

    it('denies when nobody answers in time', async () => {
      await world.configure({ more: [{ id: 'workhitch-interactions', config: { timeoutMs: 200 } }], keepsLink: true })
      const job = await world.assign(runsEscalated('touch late'), says('Nobody came.'))

      expect(await job.ended()).toEqual(completed('Nobody came.'))
      expect(existsSync(join(world.dsh.workspace, 'late'))).toBe(false)
      await world.configure({ keepsLink: true })
    })

    it('denies without asking where the row has remoteApprovals off', async () => {
      await world.configure({ row: { remoteApprovals: false } })
      const job = await world.assign(runsEscalated('touch unasked'), says('I may not.'))

      expect(await job.ended()).toEqual(completed('I may not.'))
      expect([job.assignment.requests?.(), existsSync(join(world.dsh.workspace, 'unasked'))]).toEqual([[], false])
    })

    it("gives a person's choice to the model", async () => {
      const job = await world.assign(asks(QUESTION), says('Noted.'))
      const request = await requestOf(job)
      expect(request.text).toContain('Which colour?')

      await request.choose('Blue')

      const [result = ''] = (await job.script.request(1)).toolResults
      expect(JSON.parse(result)).toEqual({ answers: [{ id: 'colour', selected: ['Blue'] }] })
      expect(await job.ended()).toEqual(completed('Noted.'))
    })
  })
}
