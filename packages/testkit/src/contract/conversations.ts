// The main job, which all the promises are about.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { fails, reportsToolResult, runs, says, thinks } from '../model/steps.ts'
import { type Case, completed, failed } from './cases.ts'

export function conversations(it: Case): void {
  it('does the work with a real shell, and sends the answer but no reasoning', {}, async world => {
    const command = runs('echo product-$((6 * 7)) | tee product.txt')
    const job = await world.assign([thinks('Private deliberation.'), command], reportsToolResult())

    expect(await job.ended()).toEqual(completed('product-42'))
    expect(readFileSync(join(world.dsh.workspace, 'product.txt'), 'utf8')).toBe('product-42\n')
    expect(world.far.received()).not.toContain('Private deliberation.')
  })

  it('keeps conversations apart', {}, async world => {
    const first = await world.assign(says('The word is heron.'))
    await first.ended()
    const other = await world.assign(says('I know no word.'))
    await other.ended()

    expect((await other.script.request()).body).not.toContain('heron')
  })

  it('shares history within a conversation', {}, async (world, test) => {
    const first = await world.assign(says('The word is heron.'))
    await first.ended()
    test.skip(!first.assignment.followUp, 'the network has no follow-ups')
    const second = await world.assignAfter(first, says('I remember.'))

    expect(await second.ended()).toEqual(completed('I remember.'))
    expect((await second.script.request()).messages).toContainEqual({ role: 'assistant', text: 'The word is heron.' })
  })

  it('shows the cause when the model fails, and goes on', {}, async world => {
    const job = await world.assign([says('Half an answer.'), runs('true')], fails(400, 'planted model failure'))

    expect(await job.ended()).toEqual(failed(/planted model failure/))
    await world.answerAnother(job)
  })
}
