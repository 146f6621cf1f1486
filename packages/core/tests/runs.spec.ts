import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { breaksOff, calls, finishes, hold, runs, says, thinks, until, uses } from '@workhitch/dsh-testkit'
import { beforeAll, describe, expect, it } from 'vitest'
import { startWorld } from './world.ts'

const MODEL_KEY = 'sk-of-the-whole-team'

let world, alpha, beta, model

beforeAll(async () => {
  world = await startWorld({
    core: { maxRunningRuns: 2, maxAnswerBytes: 1000, maxAttachmentBytes: 100 },
    networks: { alpha: {}, beta: { reportsOwnTurns: true, liveText: true } },
    rows: [{ id: 'llm-deepseek', config: { apiKeyEnv: 'TEAM_ACCESS' } }],
    credentials: { TEAM_ACCESS: MODEL_KEY },
  })
  ;({ alpha, beta, model } = world)
  return () => world[Symbol.asyncDispose]()
})

const inWorkspace = name => join(world.dsh.workspace, name)
/** A fenced command has process ids of its own, so it shows that it lives by holding a lock. */
const holdsLock = name => `exec 9> ${name}.lock; flock 9; touch ${name}.started`
const isAlive = name => spawnSync('flock', ['--nonblock', inWorkspace(`${name}.lock`), 'true']).status === 1
/** A background job that ends when its file appears. */
const startsJob = file =>
  runs(`${holdsLock(file)}; while [ -e ${file}.lock ] && [ ! -e ${file} ]; do sleep 0.02; done`, {
    run_in_background: true,
  })
const onJobNotice = (...steps) => model.on(/^background job/i, ...steps)

describe('slots', () => {
  it('runs no more than the cap, and lets another network in ahead of a backlog', async () => {
    const gates = [hold(), hold()]
    const backlog = [...gates, []].map(gate => model.script([gate, says('Done.')]))
    const backlogRuns = []
    for (const job of backlog) backlogRuns.push(await alpha.submit(job.prompt))
    const guestGate = hold()
    const guest = await beta.submit(model.script([guestGate, says('Done.')]).prompt)
    await Promise.all(gates.map(gate => gate.reached()))
    expect((await alpha.call('openRuns')).map(run => run.state)).toEqual(['running', 'running', 'queued'])

    gates[0].release()
    await guestGate.reached()
    expect(backlog[2].requests).toEqual([])
    gates[1].release()
    guestGate.release()
    await Promise.all([beta.ending(guest), ...backlogRuns.map(run => alpha.ending(run))])
  })

  it('accepts runs during a pause and starts them after it', async () => {
    await alpha.call('setPaused', true)
    const job = model.script(says('Later.'))
    const run = await alpha.submit(job.prompt)
    await beta.answer('Meanwhile')
    expect(job.requests).toEqual([])
    await alpha.call('setPaused', false)
    expect((await alpha.ending(run)).text).toBe('Later.')
  })

  it('lets runs of one lane take turns', async () => {
    const gate = hold()
    await alpha.submit(model.script([gate, says('Done.')]).prompt, { lane: 'repo' })
    const second = await alpha.submit('Second', { lane: 'repo' })
    await alpha.answer('Elsewhere')
    expect((await alpha.call('findRun', second.id)).state).toBe('queued')
    gate.release()
    expect((await alpha.ending(second)).state).toBe('completed')
  })
})

describe('cancelling', () => {
  it('stops the command and the jobs of that run, and not the job of an earlier one', async () => {
    const conversation = 'cancel-jobs'
    const earlier = await alpha.answer(model.script(startsJob('earlier')).prompt, { conversation })
    const job = model.script(startsJob('later'), runs(`${holdsLock('command')}; sleep 600`))
    const run = await alpha.submit(job.prompt, { conversation })
    await until('all three to start', () =>
      ['earlier', 'later', 'command'].every(name => existsSync(inWorkspace(`${name}.started`))),
    )

    expect(await alpha.call('cancel', run.id)).toBe(true)
    await until('its processes to end', () => !isAlive('later') && !isAlive('command'))
    expect(earlier.hasBackgroundWork).toBe(true)
    expect(isAlive('earlier')).toBe(true)
    expect((await alpha.ending(run)).state).toBe('cancelled')
    expect(await alpha.call('cancel', run.id)).toBe(false)
  })

  it('does not let the subagent that it stops wake the agent again', async () => {
    const [parentGate, childGate] = [hold(), hold()]
    const child = model.script(childGate)
    const job = model.script(calls('subagent', { description: 'Help', prompt: child.prompt }), parentGate)
    const run = await alpha.submit(job.prompt)
    await Promise.all([parentGate.reached(), childGate.reached()])

    await alpha.call('cancel', run.id)
    const turnEnds = async () =>
      (await alpha.call('sessionEvents', run.sessionId)).filter(({ type }) => type === 'turn/end')
    await until("the turn of the subagent's notice to end", async () => (await turnEnds()).length === 2)

    expect(model.requests.filter(request => request.sessionId === run.sessionId)).toHaveLength(2)
    expect((await alpha.answer('Next', { conversation: run.conversation })).state).toBe('completed')
  })

  it("logs the turn's end in the session when the model call is cut off", async () => {
    const gate = hold()
    const run = await alpha.submit(model.script(gate).prompt)
    await gate.reached()
    await alpha.call('cancel', run.id)
    await alpha.answer('Next', { conversation: run.conversation })
    const ends = (await alpha.call('sessionEvents', run.sessionId)).filter(event => event.type === 'turn/end')
    expect(ends.map(event => event.data.reason.kind)).toEqual(['aborted', 'completed'])
  })

  it('ends a run that a local person stops', async () => {
    const gate = hold()
    const run = await alpha.submit(model.script(gate).prompt)
    await gate.reached()
    await alpha.call('stopLocally', run.sessionId)
    expect((await alpha.ending(run)).state).toBe('cancelled')
  })
})

describe('whose turn it is', () => {
  it('credits a turn after a background job to no run, not even one that waits behind it', async () => {
    const gate = hold()
    onJobNotice([gate, says('The job is done.')])
    const first = await alpha.submit(model.script(startsJob('own-turn'), says('Started.')).prompt)
    await alpha.ending(first)
    writeFileSync(inWorkspace('own-turn'), '')
    await gate.reached()

    const second = await alpha.submit(model.script(says('Mine.')).prompt, { conversation: first.conversation })
    gate.release()
    expect(await alpha.ending(second)).toMatchObject({ text: 'Mine.', usage: { input: 10, output: 5 } })
    expect(JSON.stringify([alpha.events, alpha.deliveries])).not.toContain('The job is done')
  })

  it('delivers such a turn as a run of its own to a network that asks for it', async () => {
    onJobNotice(says('All finished.'))
    const run = await beta.submit(model.script(startsJob('reported')).prompt, { data: { task: 7 } })
    await beta.ending(run)
    writeFileSync(inWorkspace('reported'), '')
    const own = await until('the own turn', () => beta.deliveries.find(delivery => delivery.run?.origin === 'agent'))
    expect(own).toMatchObject({
      conversation: run.conversation,
      run: { data: { task: 7 } },
      ending: { text: 'All finished.' },
    })
  })

  it('tells the agent not to leave its answer to such a turn, where nobody would hear it', async () => {
    const [unheard, heard] = [model.script(), model.script()]
    await Promise.all([alpha.answer(unheard.prompt), beta.answer(heard.prompt)])
    const isWarned = job => job.requests[0].system.includes('reaches nobody')
    expect([unheard, heard].map(isWarned)).toEqual([true, false])
  })

  it('lets no run join such a turn, where nobody would hear its answer', async () => {
    const gate = hold()
    onJobNotice([gate, says('The job is done.')])
    const first = await alpha.submit(model.script(startsJob('unheard'), says('Started.')).prompt)
    await alpha.ending(first)
    writeFileSync(inWorkspace('unheard'), '')
    await gate.reached()

    await alpha.call('setPaused', true)
    const request = { conversation: first.conversation, joinsTurn: true }
    const joiner = await alpha.submit(model.script(says('Heard.')).prompt, request)
    await alpha.call('setPaused', false)
    gate.release()
    await until('it to end', async () => (await alpha.call('findRun', joiner.id)).endedAtMs)

    expect(alpha.eventsOf(joiner).at(-1)).toMatchObject({ ending: { text: 'Heard.' } })
  })

  it("keeps a local person's turn private, and starts the run behind it even if that turn is stopped", async () => {
    const first = await beta.submit('Hello')
    await beta.ending(first)
    const gate = hold()
    await beta.call('typeLocally', first.sessionId, model.script([says('For local eyes.'), gate]).prompt)
    await gate.reached()
    const behind = await beta.submit(model.script(says('Remote.')).prompt, { conversation: first.conversation })
    await beta.answer('Meanwhile')
    await beta.call('stopLocally', first.sessionId)

    expect((await beta.ending(behind)).text).toBe('Remote.')
    expect(JSON.stringify(beta.events)).not.toContain('local eyes')
  })

  it('lets a run join the turn under way, at its next step and under one ending', async () => {
    const gate = hold()
    const host = await alpha.submit(model.script([gate, runs('true')]).prompt)
    await gate.reached()
    const reply = model.script(says('Heard you.'))
    const joiner = await alpha.submit(reply.prompt, { conversation: host.conversation, joinsTurn: true })
    gate.release()

    expect((await alpha.ending(host)).text).toBe('Heard you.')
    await alpha.answer('Next', { conversation: host.conversation })
    expect((await alpha.call('findRun', joiner.id)).state).toBe('completed')
    expect([reply.starts, alpha.eventsOf(joiner)]).toEqual([1, []])
  })

  it('gives a run a turn of its own when the turn that it would join is cancelled', async () => {
    const gate = hold()
    const host = await alpha.submit(model.script(gate).prompt)
    await gate.reached()
    const reply = model.script(says('On my own.'))
    const joiner = await alpha.submit(reply.prompt, { conversation: host.conversation, joinsTurn: true })
    await alpha.call('cancel', host.id)

    expect((await alpha.ending(joiner)).text).toBe('On my own.')
    expect(reply.requests[0].body.split(reply.prompt)).toHaveLength(2)
  })
})

describe('text and usage', () => {
  it("never reports a failed attempt's text", async () => {
    const job = model.script(() => (job.requests.length === 1 ? [says('Wrong start'), breaksOff()] : says('Right.')))
    const run = await alpha.submit(job.prompt)
    await alpha.ending(run)
    expect(JSON.stringify(alpha.eventsOf(run))).not.toContain('Wrong start')
  })

  it('reports live text as it comes, with a secret masked across pieces', async () => {
    await beta.call('addSecret', 'tok-0123456789')
    const gate = hold()
    const run = await beta.submit(
      model.script([says('Key: tok-01', '23456789', '. '), gate, says('End'), runs('true')], says('Bye.')).prompt,
    )
    const texts = () =>
      beta
        .eventsOf(run)
        .flatMap(event => (event.text && event.type === 'text' ? event.text : []))
        .join('')
    await until('the first pieces', () => texts() === 'Key: [redacted]. ')
    gate.release()

    const { text, closingOffset } = await beta.ending(run)
    expect([text, texts()]).toEqual(['Key: [redacted]. End\n\nBye.', text])
    expect(text.slice(closingOffset)).toBe('Bye.')
  })

  it("masks the model's key, under whatever name it is stored", async () => {
    expect((await alpha.answer(model.script(says(`It is ${MODEL_KEY}.`)).prompt)).text).toBe('It is [redacted].')
  })

  it("counts a subagent's tokens, and reports none of its text as the run's", async () => {
    const child = model.script([says('From the child.'), uses({ input: 1000, output: 100 })])
    const job = model.script(
      calls('subagent', { description: 'Help', prompt: child.prompt, run_in_background: false }),
      says('Parent.'),
    )
    expect(await alpha.answer(job.prompt)).toMatchObject({ text: 'Parent.', usage: { input: 1020, output: 110 } })
  })

  it('fails a run whose model ran out of output before it had said anything', async () => {
    const ending = await alpha.answer(model.script([thinks('On and on'), finishes('length')]).prompt)
    expect(ending).toMatchObject({ state: 'failed', failure: { code: 'OUTPUT_LIMIT' } })
  })

  it('ends a run whose answer outgrows its bound', async () => {
    const ending = await alpha.answer(model.script(says('x'.repeat(1001))).prompt)
    expect(ending).toMatchObject({ state: 'failed', failure: { code: 'ANSWER_TOO_LARGE' } })
  })
})

describe('the outbox', () => {
  const sent = conversation => alpha.deliveries.filter(delivery => delivery.conversation === conversation)

  it('holds messages while the link is down, and then sends them in order', async () => {
    await alpha.call('setStatus', { state: 'retrying', cause: 'the line\nis down', remedy: 'Wait' })
    for (const number of [1, 2, 3]) await alpha.call('post', 'ordered', number)
    expect(await world.dsh.waitForLink('alpha', 'retrying')).toBe(
      'workhitch: alpha is retrying: the line is down. Wait.',
    )
    expect(sent('ordered')).toEqual([])
    await alpha.call('setStatus', { state: 'ready' })
    await until('three messages', () => sent('ordered').length === 3)
    expect(sent('ordered').map(({ message, inDoubt }) => [message, inDoubt])).toEqual([
      [1, false],
      [2, false],
      [3, false],
    ])
  })

  it('lets later entries pass one that keeps failing, and still delivers that one', async () => {
    alpha.onDelivery = ({ message }) => {
      if (message === 'stuck' && sent('poisoned').length === 0) throw new Error('not now')
    }
    await alpha.call('post', 'poisoned', 'stuck')
    await alpha.call('post', 'poisoned', 'behind')
    await until('both messages', () => sent('poisoned').length === 2)
    expect(sent('poisoned').map(({ message, inDoubt }) => [message, inDoubt])).toEqual([
      ['behind', false],
      ['stuck', true],
    ])
  })

  it("delivers a network's own refusal as the run's ending", async () => {
    const refusal = { code: 'OUTSIDE', message: 'Not in that folder.' }
    const job = model.script(says('Never.'))
    expect(await alpha.answer(job.prompt, { refusal })).toMatchObject({ state: 'failed', failure: refusal })
    expect(job.requests).toEqual([])
  })
})

it('stores attachments under safe names, and refuses one past the limit', async () => {
  const run = await alpha.submit('Hello')
  const paths = await Promise.all(
    ['../../.bashrc', '-rf $(id).txt', '', `${'报'.repeat(300)}.pdf`].map(name =>
      alpha.call('attach', run, name, 'content'),
    ),
  )
  expect(paths.map(path => path.slice(dirname(path).length + 1))).toEqual([
    'bashrc',
    'rf_id_.txt',
    'attachment',
    `${'报'.repeat(56)}.pdf`,
  ])
  expect(new Set(paths.map(path => dirname(dirname(path)))).size).toBe(1)
  expect(readFileSync(paths[0], 'utf8')).toBe('content')
  await expect(alpha.call('attach', run, 'big', 'x'.repeat(101))).rejects.toThrow('maxAttachmentBytes')
})
