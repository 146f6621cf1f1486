// Makes the journal's background syncs slow, or fail. DSH's own syncs use another call, and are left alone.
import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Dsh } from './dsh.ts'

export const SLOW_SYNC_MS = 400
const SWITCH_FILE = 'disk-trouble'

/** For the `plugins` of a {@link Dsh}. */
export const DISK_PLUGIN = `
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'

export function apply() {
  const { fdatasync } = fs
  const path = process.env.DSH_HOME + '/${SWITCH_FILE}'
  fs.fdatasync = (file, done) => {
    const trouble = fs.existsSync(path) && fs.readFileSync(path, 'utf8')
    if (trouble === 'failing') setImmediate(done, new Error('EIO: i/o error, fdatasync'))
    else if (trouble === 'slow') setTimeout(fdatasync, ${SLOW_SYNC_MS + 5}, file, done)
    else fdatasync(file, done)
  }
  syncBuiltinESMExports()
}`

export function troubleDisk(dsh: Dsh, trouble: 'slow' | 'failing'): Disposable {
  const path = join(dsh.home.path, SWITCH_FILE)
  writeFileSync(path, trouble)
  return { [Symbol.dispose]: () => rmSync(path) }
}
