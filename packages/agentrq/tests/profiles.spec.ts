// The row among others: a second workspace, BCN, and a one-shot run.
import { AgentRqServer, BcnServer, Dsh, reportsToolResult, says } from '@workhitch/dsh-testkit'
import { expect, it } from 'vitest'
import { acts, completes, reaches } from './support.ts'

const FILES_A_TASK = acts('create', { title: 'Filed', body: 'From elsewhere.', assignee: 'human' })
const titlesIn = server => [...server.workspace.tasks.values()].map(task => task.title)

it('serves two workspaces and BCN from one web profile, and keeps their tools apart', async () => {
  await using first = await AgentRqServer.start()
  await using second = await AgentRqServer.start({ generation: 'grouped' })
  await using bcn = await BcnServer.start()
  const secondRow = { insert: [{ id: 'beta', name: '@workhitch/dsh/agentrq', config: { url: second.mcpUrl } }] }
  const env = { ...first.env(), ...bcn.env() }
  await using dsh = await Dsh.start({ packages: ['bundle'], profile: 'web', env, rows: [secondRow] })
  for (const id of ['agentrq', 'beta', 'bcn']) await dsh.waitForLink(id)
  const namesSeenBy = async job => new Set((await job.request()).body.match(/mcp__[a-z]+__|\w+_autopull/g))

  for (const [name, server] of Object.entries({ agentrq: first, beta: second })) {
    const job = dsh.model.script(completes(name), says(`From ${name}.`))
    const task = server.workspace.create({ title: 'A task', body: job.prompt })
    expect(await reaches(task, 'completed')).toEqual([`From ${name}.`])
    expect(await namesSeenBy(job)).toEqual(new Set([`mcp__${name}__`, `${name}_autopull`]))
    expect((await job.request()).tools).toEqual(expect.arrayContaining(['bash', 'read']))
  }

  const apart = dsh.model.script(says('Nothing of theirs.'))
  await (await bcn.send(apart.prompt)).ended()
  expect(await namesSeenBy(apart)).toEqual(new Set())

  const fromLine = dsh.process.lines.length
  await dsh.setRows([secondRow, { id: 'bcn', config: { shareToolsOf: ['agentrq'] } }])
  await dsh.waitForLine('bcn is ready', fromLine)
  const run = await bcn.groups
    .create('manager_worker', [[bcn.bot, 'manager']])
    .send(bcn.bot, dsh.model.script(FILES_A_TASK, reportsToolResult()).prompt)
  expect((await run.ended()).text).toContain('task created with id=')
  expect([titlesIn(first), titlesIn(second)]).toEqual([['A task', 'Filed'], ['A task']])
})

it('lends a one-shot run the tools, and takes no task', async () => {
  await using server = await AgentRqServer.start()
  const waiting = server.workspace.store({ title: 'Waiting', body: 'Not now.' })
  await using dsh = await Dsh.create({ packages: ['bundle'], profile: 'headless', env: server.env() })

  const { code } = await dsh.run(['--profile', 'headless', dsh.model.script(FILES_A_TASK, says('Filed.')).prompt])

  expect([code, titlesIn(server), waiting.status]).toEqual([0, ['Waiting', 'Filed'], 'notstarted'])
})
