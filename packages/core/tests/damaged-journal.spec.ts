import { copyFileSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { beforeAll, expect, it } from 'vitest'
import { Database } from '../src/journal/database.ts'
import { startWorld } from './world.ts'

const FIXTURE = join(import.meta.dirname, 'fixtures/journal-1.db')
const PAGE_BYTES = 4096
let world
let whole
let firstPages
let edits = 0

beforeAll(async () => {
  // The missing folder keeps the journal closed until a case has put its own in place.
  world = await startWorld({ networks: { alpha: { cwd: 'missing' } }, ready: false })
  mkdirSync(dirname(world.journalPath), { recursive: true })
  copyFileSync(FIXTURE, world.journalPath)
  const journal = new Database(world.journalPath)
  const tables = journal.all('SELECT name, rootpage FROM sqlite_schema')
  firstPages = Object.fromEntries(tables.map(({ name, rootpage }) => [name, rootpage]))
  journal.close()
  whole = readFileSync(world.journalPath)
  await world.dsh.start()
  return () => world[Symbol.asyncDispose]()
})

const overwritten = table => () => {
  const start = (firstPages[table] - 1) * PAGE_BYTES
  return Buffer.from(whole).fill('Not a page. ', start, start + PAGE_BYTES)
}

const DAMAGE = {
  'its end cut off': () => whole.subarray(0, whole.length - 2.5 * PAGE_BYTES),
  'a blank header': () => Buffer.from(whole).fill(0, 0, 100),
  'a garbled value in a queued run': () =>
    Buffer.from(whole.toString('latin1').replaceAll('{"ticket":"queued"}', '{"ticket":"queued"\0'), 'latin1'),
  ...Object.fromEntries(
    ['runs', 'conversations', 'outbox', 'notes', 'networks', 'cursors'].map(table => [
      `rubbish for its ${table}`,
      overwritten(table),
    ]),
  ),
}

function replaceJournal(bytes) {
  writeFileSync(`${world.journalPath}.new`, bytes)
  renameSync(`${world.journalPath}.new`, world.journalPath)
}

it.each(Object.keys(DAMAGE))('takes no work, says why and changes nothing in a journal with %s', async kind => {
  const { alpha, dsh, journalPath } = world
  const damaged = DAMAGE[kind]()
  await world.configure({ networks: { alpha: { cwd: `missing-${++edits}` } } })
  await dsh.waitForLine(`missing-${edits} is not an existing folder`)
  replaceJournal(damaged)
  const fromLine = dsh.process.lines.length

  await world.configure({ networks: { alpha: {} } })

  const line = await dsh.waitForLine('alpha is ', fromLine)
  expect(line).toContain(`alpha is failed: the journal ${journalPath} cannot be used`)
  expect(line).toContain('restore it or move it away')
  expect(alpha.starts).toBe(0)
  expect(readFileSync(journalPath).equals(damaged)).toBe(true)
})

it('goes on without a restart once the journal is restored', async () => {
  replaceJournal(whole)
  await world.dsh.waitForLink('alpha')

  expect(await world.alpha.call('findRun', 'completed')).toMatchObject({ state: 'completed' })
})
