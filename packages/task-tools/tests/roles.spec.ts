import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { WebUser, calls, hold, says } from '@workhitch/dsh-testkit'
import { beforeAll, expect, it } from 'vitest'
import { startWorld } from '../../core/tests/world.ts'

const README_EXAMPLE = /```js\n(.*?)```/s.exec(readFileSync(join(import.meta.dirname, '../README.md'), 'utf8'))[1]

/** Declares a tool for each entry of its config. `x_relay` runs another tool's definition behind DSH's back. */
const DECLARER = `
import { defineTool } from '@deepseek-ai/dsh-tools'
export const inject = ['workhitchTaskTools', 'tools']
export function apply(ctx, { declarations }) {
  let kept
  for (const { name, ...audience } of declarations) {
    const tool = defineTool({
      name, description: 'A test tool.', parameters: {},
      output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
      async execute(args, exec) {
        if (name === 'x_relay') return kept.execute(args, exec)
        kept = ctx.tools.get(name, exec.agent)
        return (audience.network ?? 'all') + ' for ' + (ctx.workhitchTaskTools.runOf(exec)?.id ?? 'nobody')
      },
    })
    try {
      ctx.effect(() => ctx.workhitchTaskTools.declare({ ...audience, tools: [tool] }))
    } catch (error) {
      console.error('declarer: ' + error.message)
    }
  }
}`

const DECLARATIONS = [
  { name: 'x_lead', roles: ['lead'] },
  { name: 'x_team', roles: ['lead'], subagents: true },
  { name: 'x_relay', roles: ['thief'] },
  { name: 'x_post', roles: 'any', network: 'alpha', local: true },
  { name: 'x_post', roles: 'any', network: 'beta', local: true },
  { name: 'x_lead', roles: 'any', network: 'alpha' },
]

const rows = [{ id: 'declarer', config: { declarations: DECLARATIONS } }]
let world

beforeAll(async () => {
  world = await startWorld({
    profile: 'web',
    packages: ['core', 'task-tools'],
    networks: { alpha: {}, beta: {}, bcn: {} },
    plugins: { example: README_EXAMPLE, declarer: DECLARER },
    rows,
  })
  return () => world[Symbol.asyncDispose]()
})

const declared = request => request.tools.filter(name => /^x_|^open_ticket$/.test(name)).toSorted()

async function turn(network, request, ...steps) {
  const job = world.model.script(...steps, says('Done.'))
  await world[network].answer(job.prompt, request)
  return { tools: declared(job.requests[0]), results: job.requests.at(-1).toolResults }
}

it("runs the README's example, for that network's managers only", async () => {
  const manager = await turn('bcn', { id: 'r7', role: 'manager' }, calls('open_ticket', { title: 'Leak' }))

  expect(manager).toEqual({ tools: ['open_ticket'], results: ['Opened ticket-r7: Leak'] })
  expect((await turn('bcn', { role: 'worker' })).tools).toEqual([])
  expect((await turn('alpha', { role: 'manager' })).tools).toEqual(['x_post'])
})

it('follows the role from turn to turn, and refuses a tool that was kept from an earlier one', async () => {
  const conversation = 'changing'

  expect(await turn('bcn', { conversation, id: 'r1', role: 'lead' }, calls('x_lead'))).toEqual({
    tools: ['x_lead', 'x_team'],
    results: ['all for r1'],
  })
  expect(await turn('bcn', { conversation, role: 'thief' }, [calls('x_lead'), calls('x_relay')])).toEqual({
    tools: ['x_relay'],
    results: [expect.stringContaining('unknown tool'), expect.stringContaining('TOOL_NOT_ALLOWED')],
  })
})

it('gives each network its own tool of a shared name, and refuses a name that one run would get twice', async () => {
  expect((await turn('alpha', { id: 'a' }, calls('x_post'))).results).toEqual(['alpha for a'])
  expect((await turn('beta', { id: 'b' }, calls('x_post'))).results).toEqual(['beta for b'])
  expect((await turn('bcn', {}, calls('x_post'))).results).toEqual([expect.stringContaining('unknown tool')])
  expect(world.dsh.stderr).toContain('declarer: the task tool "x_lead" is declared twice')
})

it('gives a subagent only what is declared for it', async () => {
  const child = world.model.script([calls('x_team'), calls('x_post')])
  const delegate = calls('subagent', { description: 'Help', prompt: child.prompt, run_in_background: false })

  await turn('alpha', { id: 'parent', role: 'lead' }, delegate)

  expect(declared(child.requests[0])).toEqual(['x_team'])
  expect(child.requests[1].toolResults).toEqual(['all for parent', expect.stringContaining('unknown tool')])
})

it("does not lend a later run's role to a subagent that outlives its own run", async () => {
  const [childGate, laterGate] = [hold(), hold()]
  const child = world.model.script([childGate, calls('x_team')])
  const request = { conversation: 'outliving', role: 'lead' }
  await turn('bcn', request, calls('subagent', { description: 'Help', prompt: child.prompt }))
  await childGate.reached()
  const later = await world.bcn.submit(world.model.script([laterGate, says('Done.')]).prompt, request)
  await laterGate.reached()

  childGate.release()

  expect((await child.request(1)).toolResults).toEqual([expect.stringMatching(/TOOL_NOT_ALLOWED|unknown tool/)])
  laterGate.release()
  await world.bcn.ending(later)
})

it("gives a local session, and a local turn in a run's session, the local tools only", async () => {
  using browser = await WebUser.open(world.dsh)
  await turn('beta', { conversation: 'shared', role: 'lead' })

  for (const [sessionId, cwd] of [['local', world.dsh.workspace], ['beta-shared']]) {
    const job = world.model.script([calls('x_post'), calls('x_lead')])
    await browser.type(job.prompt, sessionId, cwd)

    expect((await job.request(1)).toolResults).toEqual(['alpha for nobody', expect.stringContaining('unknown tool')])
    expect(declared(job.requests[0])).toEqual(['x_post'])
  }
})

it('takes tools away, and gives them back, in mid-run', async () => {
  const [first, second] = [hold(), hold()]
  const job = world.model.script([first, calls('x_team')], [second, calls('x_lead')])
  const run = await world.alpha.submit(job.prompt, { id: 'long', role: 'lead' })

  await first.reached()
  rows.push({ id: 'workhitch-task-tools', disabled: true })
  await world.configure({})
  first.release()
  expect(declared(await second.reached())).toEqual([])
  rows.pop()
  await world.configure({})
  second.release()

  await world.alpha.ending(run)
  expect(job.requests[2].toolResults).toEqual([expect.stringContaining('unknown tool'), 'all for long'])
  expect(world.dsh.stderr).not.toContain('could not')
})
