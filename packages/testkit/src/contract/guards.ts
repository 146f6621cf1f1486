// What a remote sender cannot get from the worker: more permission, another network's tools, or a run unasked.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { calls, reportsToolResult, runs, says } from '../model/steps.ts'
import { type Case, completed, delegates, failed } from './cases.ts'
import { NEIGHBOUR } from './neighbour.ts'

export function remoteWorkIsGuarded(it: Case): void {
  // The suite's host defaults to full access.
  it('runs under workspace-write, unless the row says otherwise', {}, async world => {
    const usual = await world.assign(says('Fine.'))
    expect(await usual.ended()).toEqual(completed('Fine.'))
    await world.configure({ row: { permission: 'read-only' } })
    const confined = await world.assign(runs('touch written'), says('Tried.'))

    await confined.ended()

    expect((await usual.script.request()).messages.at(-1)?.text).toContain('policy: workspace-write')
    expect(existsSync(join(world.dsh.workspace, 'written'))).toBe(false)
  })

  it("keeps another network's tools and prompt from a run and its subagent", {}, async world => {
    const child = world.dsh.model.script(calls(NEIGHBOUR.tool, { note: 'child' }), reportsToolResult())
    const job = await world.assign(calls(NEIGHBOUR.tool, { note: 'parent' }), delegates(child), says('Tried.'))

    await job.ended()

    for (const script of [job.script, child]) {
      const { tools, system, toolResults } = await script.request(1)
      expect(toolResults).toEqual([expect.stringContaining('belongs to another network')])
      expect([tools.includes('bash'), tools.includes(NEIGHBOUR.tool), system.includes(NEIGHBOUR.guidance)]).toEqual([
        true,
        false,
        false,
      ])
    }
    expect(existsSync(join(world.dsh.workspace, NEIGHBOUR.file))).toBe(false)
  })

  it('shares them where the row says so', { row: { shareToolsOf: [NEIGHBOUR.id] } }, async world => {
    const job = await world.assign(calls(NEIGHBOUR.tool, { note: 'shared' }), says('Filed.'))

    expect(await job.ended()).toEqual(completed('Filed.'))
    expect((await job.script.request()).system).toContain(NEIGHBOUR.guidance)
    expect(readFileSync(join(world.dsh.workspace, NEIGHBOUR.file), 'utf8')).toBe('shared')
  })

  it('starts no model call for a sender who is not allowed', {}, async (world, test) => {
    const { sender, ignoresStrangers } = world.far
    if (sender === undefined) return test.skip('the network does not identify senders')
    await world.configure({ row: { allowFrom: [`${sender}0`] } })
    const refused = await (ignoresStrangers ? world.assignUnanswered() : world.assign())
    if (!ignoresStrangers) expect(await refused.ended()).toEqual(failed(/allowFrom/))

    await world.configure({ row: { allowFrom: [` ${sender} `] } })
    await world.answerAnother()

    expect([refused.script.starts, refused.assignment.endings().length]).toEqual([0, ignoresStrangers ? 0 : 1])
  })
}
