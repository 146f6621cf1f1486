import { existsSync, mkdtempSync, readdirSync, rmSync, utimesSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { pruneAttachments, saveAttachment } from '../src/attachments.ts'

it('forgets an old file, also in a conversation that keeps getting new ones', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'workhitch-attachments-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const around = { folder, config: { maxAttachmentBytes: 10 } }
  const save = session => saveAttachment(around, session, 'file.txt', Buffer.from('text'))
  const [old, fresh, quiet] = [await save('busy'), await save('busy'), await save('quiet')]
  for (const path of [dirname(old), dirname(quiet), dirname(dirname(quiet))]) utimesSync(path, 1, 1)

  await pruneAttachments(around, Date.now() - 3_600_000)

  expect([old, fresh].map(existsSync)).toEqual([false, true])
  expect(readdirSync(join(folder, 'attachments'))).toHaveLength(1)
})
