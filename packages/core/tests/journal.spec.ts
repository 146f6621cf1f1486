import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { hold, says, ScratchHome, until } from '@workhitch/dsh-testkit'
import { expect, it } from 'vitest'
import { Database } from '../src/journal/database.ts'
import { startWorld } from './world.ts'

it('lets one process work, names it to a second, and hands over when it dies', async () => {
  await using world = await startWorld()
  const { alpha, dsh, model } = world
  await alpha.call('cursor', 'set', 'task:1', '40')
  await alpha.call('cursor', 'set', 'other', '1')
  const second = await dsh.startAnother()
  expect(await second.waitForLink('alpha', 'retrying')).toContain(`process ${dsh.process.pid} `)
  expect(alpha.starts).toBe(1)

  await alpha.call('setPaused', true)
  const run = await alpha.submit(model.script(says('From the second.')).prompt)
  await dsh.stop('SIGKILL')
  expect((await alpha.ending(run)).text).toBe('From the second.')
  expect(await alpha.call('cursor', 'entries', 'task:')).toEqual([['task:1', '40']])
  expect(second.lines.filter(line => line.includes('alpha is retrying'))).toHaveLength(1)
  expect(['', '-wal'].map(suffix => statSync(world.journalPath + suffix).mode & 0o777)).toEqual([0o600, 0o600])
})

it('syncs again after an unsynced write, also a failed one, and never lets one weaken a commit around it', async () => {
  await using home = new ScratchHome()
  const database = new Database(join(home.path, 'journal.db'))
  const isSynced = () => database.get('SELECT synchronous = 2 AS yes FROM pragma_synchronous').yes === 1

  expect(database.unsynced(isSynced)).toBe(false)
  expect(isSynced()).toBe(true)
  expect(() => database.unsynced(() => database.run('no SQL'))).toThrow('cannot be used')
  expect(isSynced()).toBe(true)
  expect(database.transaction(() => database.unsynced(isSynced))).toBe(true)
  database.close()
})

it('takes no work under a one-shot headless run', async () => {
  await using world = await startWorld({ profile: 'headless', ready: false })
  const exit = await world.dsh.run(['--profile', 'headless', world.model.script(says('Local answer.')).prompt])
  expect(exit).toMatchObject({ code: 0, stdout: 'Local answer.\n', stderr: '' })
  expect([world.alpha.starts, existsSync(world.journalPath)]).toEqual([0, false])
})

it('says what is wrong with the directory or the journal, overwrites nothing, and recovers', async () => {
  await using world = await startWorld({ ready: false })
  const { alpha, dsh, journalPath } = world
  const damaged = 'This is no database. '.repeat(100)
  mkdirSync(dirname(journalPath), { recursive: true })
  writeFileSync(journalPath, damaged)
  await dsh.start({ cwd: dsh.home.userHome })
  await dsh.waitForLine(/alpha is failed: cwd must be set.*user's home/)

  const complaints = [
    [{ cwd: '/' }, 'is the root'],
    [{ cwd: dsh.home.profileDir }, 'inside the DSH home'],
    [{ cwd: '~/missing' }, `${join(dsh.home.userHome, 'missing')} is not an existing folder`],
    [{ cwd: dsh.workspace, maxRunMs: 'soon' }, 'maxRunMs'],
    [{ cwd: dsh.workspace, permission: 'root' }, 'workspace-write'],
    [{ cwd: dsh.workspace, permission: ' Read-Only ' }, 'file is not a database'],
  ]
  for (const [config, complaint] of complaints) {
    await world.configure({ networks: { alpha: config } })
    expect(await dsh.waitForLine(complaint)).toContain('alpha is failed')
  }
  expect(readFileSync(journalPath, 'utf8')).toBe(damaged)

  const newer = new DatabaseSync(`${journalPath}.newer`)
  newer.exec('PRAGMA user_version = 999')
  newer.close()
  writeFileSync(journalPath, readFileSync(`${journalPath}.newer`))
  await dsh.waitForLine('written by a newer Workhitch')

  rmSync(journalPath)
  await dsh.waitForLink('alpha')
  expect((await alpha.answer('Hello')).state).toBe('completed')
})

it('survives an edit of the core row, releases idle agents, and forgets old runs but no undelivered ending', async () => {
  await using world = await startWorld()
  const { alpha, dsh, model } = world
  const gate = hold()
  const begun = await alpha.submit(model.script(gate).prompt)
  const queued = await alpha.submit(model.script(says('Kept.')).prompt, { conversation: begun.conversation })
  await gate.reached()
  await world.configure({ core: { idleAgentMs: 50 } })
  expect((await alpha.ending(begun)).state).toBe('interrupted')
  expect((await alpha.ending(queued)).text).toBe('Kept.')
  await until('the idle agent to be released', async () => (await alpha.call('liveSessions')).length === 0)

  alpha.onDelivery = () => {
    throw new Error('never')
  }
  const stuck = await alpha.submit('Hello')
  await until('the run to end', () => alpha.eventsOf(stuck).some(event => event.type === 'ended'))
  await world.configure({ core: { retentionDays: 1 / 86_400 } })
  expect(await dsh.waitForLine('set aside')).toContain(stuck.conversation)
  await until('old runs to be forgotten', async () => !(await alpha.call('findRun', stuck.id)))
  expect(await alpha.call('findRun', queued.id)).toBeUndefined()
  expect(await alpha.call('sessionOf', queued.conversation)).toBe(queued.sessionId)
})
