import * as fc from 'fast-check'
import { DISK_PLUGIN, hold, says, troubleDisk, until } from '@workhitch/dsh-testkit'
import { mkdtempDisposableSync, readFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setImmediate as nextTick } from 'node:timers/promises'
import { expect, it, vi } from 'vitest'
import { Database } from '../src/journal/database.ts'
import { LogSync } from '../src/journal/log-sync.ts'
import { startWorld } from './world.ts'

const disk = vi.hoisted(() => ({ onSync: undefined }))
vi.mock('node:fs', async original => {
  const fs = await original()
  const openSync = (path, ...rest) => (path === 'unreal-wal' ? -1 : fs.openSync(path, ...rest))
  return { ...fs, openSync, fdatasync: (_file, done) => disk.onSync(done) }
})

it('calls no commit synced before a sync that began after it has succeeded, and syncs one at a time', async () => {
  const steps = fc.array(fc.constantFrom('commit', 'commit lazily', 'ask', 'succeed', 'fail', 'tick'), {
    maxLength: 40,
  })
  const property = fc.asyncProperty(steps, async order => {
    const running = []
    const answers: Promise<boolean>[] = []
    let [committed, onDisk, hasHole] = [0, 0, false]
    const log = new LogSync('unreal', () => ([onDisk, hasHole] = [committed, false]))
    disk.onSync = done => running.push({ covers: committed, done })
    const ask = (due = committed) =>
      log.synced().then(
        () => onDisk >= due,
        () => order.includes('fail'),
      )
    for (const step of [...order, 'ask', 'tick', 'succeed', 'tick', 'succeed', 'tick']) {
      if (step.startsWith('commit')) {
        committed++
        log.begin({ expectsMore: step !== 'commit' })
      } else if (step === 'ask') answers.push(ask())
      else if (step === 'tick') await nextTick()
      else if (running[0]) {
        const { covers, done } = running.shift()
        // As on Linux, what a failed sync was to write is never tried again.
        hasHole ||= step === 'fail'
        if (!hasHole) onDisk = covers
        done(step === 'fail' ? new Error('EIO') : null)
      }
      expect(running.length).toBeLessThanOrEqual(1)
    }
    expect(await Promise.all(answers)).not.toContain(false)
  })
  await fc.assert(property, { seed: 1, numRuns: 1000 })
})

it('lets a burst of commits share two syncs', async () => {
  const log = new LogSync('unreal')
  disk.onSync = vi.fn(done => setImmediate(() => done(null)))
  for (let commit = 0; commit < 200; commit++) log.begin()
  await log.synced()
  expect(disk.onSync).toHaveBeenCalledTimes(2)
})

it('starts nothing and sends nothing while the disk cannot be synced, and loses no answer', async () => {
  await using world = await startWorld({ plugins: { disk: DISK_PLUGIN } })
  const { alpha, dsh, model } = world
  const gate = hold()
  const begun = await alpha.submit(model.script([gate, says('Kept.')]).prompt)
  await gate.reached()
  const next = model.script()
  let unstarted
  {
    using _failing = troubleDisk(dsh, 'failing')
    gate.release()
    unstarted = await alpha.submit(next.prompt)
    await expect(alpha.call('synced')).rejects.toThrow(/journal .* cannot be used/)
    await until('both runs to end', async () => (await alpha.call('openRuns')).length === 0)
    await dsh.waitForLine(/keeps trying to deliver.*journal/)
    expect(alpha.deliveries).toEqual([])
  }
  expect((await alpha.ending(begun)).text).toBe('Kept.')
  expect((await alpha.ending(unstarted)).failure.message).toMatch(/journal .* cannot be used/)
  expect(next.starts).toBe(0)
})

it('moves the log into the database before it stores anything behind a failed sync', async () => {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'workhitch-sync-'))
  const path = join(folder.path, 'journal.db')
  const database = new Database(path)
  const store = name => database.run("INSERT INTO cursors VALUES ('net', ?, '')", name)
  disk.onSync = done => setImmediate(() => done(new Error('EIO')))
  database.inBackground(() => store('given up on'))
  await expect(database.synced()).rejects.toThrow('cannot be used')
  expect(readFileSync(path, 'latin1')).not.toContain('given up on')

  store('behind it')

  expect(readFileSync(path, 'latin1')).toContain('given up on')
  database.close()
})

it("starts no network before an earlier process's last commits are on disk", async () => {
  await using world = await startWorld({ plugins: { disk: DISK_PLUGIN } })
  const { dsh } = world
  await dsh.stop('SIGKILL')
  {
    using _failing = troubleDisk(dsh, 'failing')
    await dsh.start()
    expect(await dsh.waitForLink('alpha', 'failed')).toMatch(/journal .* cannot be used/)
  }
  await dsh.waitForLink('alpha')
})
