// Files that came with a run. They lie outside the working directory, under names that a sender cannot steer.
import { createHash } from 'node:crypto'
import { createWriteStream } from 'node:fs'
import { mkdir, mkdtemp, readdir, rm, stat } from 'node:fs/promises'
import { extname, join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import type { Surroundings } from './surroundings.ts'

/** In characters, of which 255 bytes hold at least 63. */
const MAX_NAME_LENGTH = 60

export function attachmentFolder({ folder }: Surroundings, sessionId: string): string {
  return join(folder, 'attachments', createHash('sha256').update(sessionId).digest('hex').slice(0, 16))
}

export async function saveAttachment(
  around: Surroundings,
  sessionId: string,
  fileName: string,
  body: AsyncIterable<Uint8Array> | Uint8Array,
): Promise<string> {
  const parent = attachmentFolder(around, sessionId)
  await mkdir(parent, { recursive: true, mode: 0o700 })
  // A folder for each file, so that two files of one name do not meet.
  const folder = await mkdtemp(join(parent, 'a'))
  const path = join(folder, safeFileName(fileName))
  try {
    const chunks = capped(body instanceof Uint8Array ? [body] : body, around.config.maxAttachmentBytes)
    await pipeline(chunks, createWriteStream(path, { mode: 0o600 }))
    return path
  } catch (error) {
    await rm(folder, { recursive: true, force: true })
    throw error
  }
}

export async function pruneAttachments({ folder }: Surroundings, beforeMs: number): Promise<void> {
  const root = join(folder, 'attachments')
  await mkdir(root, { recursive: true, mode: 0o700 })
  const removeIfOld = async (path: string): Promise<boolean> => {
    // A download that fails takes its folder away.
    const isOld = await stat(path).then(
      ({ mtimeMs }) => mtimeMs < beforeMs,
      () => false,
    )
    if (isOld) await rm(path, { recursive: true, force: true })
    return isOld
  }
  for (const session of await readdir(root)) {
    // A session's folder is as old as its last change, so a busy one is emptied file by file.
    const path = join(root, session)
    if (await removeIfOld(path)) continue
    for (const file of await readdir(path)) await removeIfOld(join(path, file))
  }
}

function safeFileName(name: string): string {
  const last = name.split(/[\\/]/).at(-1) ?? ''
  const plain = last.replaceAll(/[^\p{L}\p{N}._-]+/gu, '_').replace(/^[._-]+/, '')
  const extension = extname(plain).length <= 10 ? extname(plain) : ''
  const stem = plain.slice(0, plain.length - extension.length)
  return (
    Array.from(stem)
      .slice(0, MAX_NAME_LENGTH - extension.length)
      .join('') + extension || 'attachment'
  )
}

async function* capped(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  maxBytes: number,
): AsyncIterable<Uint8Array> {
  let bytes = 0
  for await (const chunk of chunks) {
    bytes += chunk.byteLength
    if (bytes > maxBytes) throw new Error(`the file is over the limit of ${maxBytes} bytes (maxAttachmentBytes)`)
    yield chunk
  }
}
