// A job can swap a link at any moment. Here the swap comes at the worst one: after the check, just before the use.
import { mkdtempSync, readdirSync, readFileSync, realpathSync, renameSync, rmSync, symlinkSync } from 'node:fs'
import { readFile, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { beforeEach, expect, it } from 'vitest'
import { FencedFiles } from '../src/fence/files.ts'
import { nest } from '../src/fence/regions.ts'
import { plant } from './fence-world.ts'

let hidden, work, target, files

beforeEach(() => {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'workhitch-')))
  ;[hidden, work] = [join(root, 'hidden'), join(root, 'work')]
  plant(join(hidden, 'file'), 'secret')
  target = { targetKey: plant(join(work, 'folder/file'), 'decoy'), displayPath: 'folder/file' }
  let isSwapped = false
  const afterSwap = use => (held, argument) => {
    if (!isSwapped) {
      renameSync(join(work, 'folder'), join(work, 'aside'))
      symlinkSync(hidden, join(work, 'folder'))
      isSwapped = true
    }
    return use(held.targetKey, argument)
  }
  const backend = {
    sandboxMode: 'workspace-write',
    stat: afterSwap(async () => ({ type: 'file', version: '1' })),
    readText: afterSwap(path => readFile(path, 'utf8')),
    streamText: afterSwap(async path => [await readFile(path, 'utf8')]),
    writeText: afterSwap((path, text) => writeFile(path, text)),
    editText: afterSwap(async (path, seen) => void seen.push(await readFile(path, 'utf8'))),
  }
  files = new FencedFiles(backend, () => nest([{ path: hidden, access: 'none' }]))
  return () => rmSync(root, { recursive: true })
})

it('reads the file that it checked', async () => {
  expect(await files.readText(target)).toBe('decoy\n')
})

it('streams the file that it checked', async () => {
  expect(await Array.fromAsync(await files.streamText(target))).toEqual(['decoy\n'])
})

it('writes into the folder that it checked', async () => {
  await files.writeText({ ...target, targetKey: join(work, 'folder/new') }, 'text')

  expect([readdirSync(hidden), readFileSync(join(work, 'aside/new'), 'utf8')]).toEqual([['file'], 'text'])
})

it('edits the text that it checked, and does not write it through the link', async () => {
  const seen = []

  await expect(files.editText(target, seen)).rejects.toThrow('out of bounds')

  expect([seen, readFileSync(join(hidden, 'file'), 'utf8')]).toEqual([['decoy\n'], 'secret\n'])
})
