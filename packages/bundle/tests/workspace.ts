// The packages of this checkout, as manifests and as tarballs.
import { execFile } from 'node:child_process'
import { globSync, mkdirSync, mkdtempSync, readFileSync, realpathSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { basename, dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { REPOSITORY_ROOT } from '@workhitch/dsh-testkit'
import { afterAll, beforeAll } from 'vitest'

export const run = promisify(execFile)
export const readJson = path => JSON.parse(readFileSync(path, 'utf8'))

export const published = globSync(join(REPOSITORY_ROOT, 'packages/*/package.json'))
  .sort()
  .map(path => ({ folder: basename(dirname(path)), directory: dirname(path), manifest: readJson(path) }))
  .filter(({ manifest }) => !manifest.private)

/** The packages that insert one row: all that DSH loads, but the meta-bundle. */
export const plugins = published.filter(({ folder, manifest }) => manifest.dsh?.bundle && folder !== 'bundle')

/** A folder outside the checkout, for the tests of one file. */
export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'workhitch-install-')))
  afterAll(() => rm(folder, { recursive: true }))
  return folder
}

/** Packs every package before the tests of one file. Both functions take a folder name under `packages/`. */
export function packedRelease() {
  const release = scratchFolder()
  beforeAll(() => run(process.execPath, [join(REPOSITORY_ROOT, 'scripts/tarballs.ts'), release]))

  function tarball(folder) {
    const { name, version } = published.find(each => each.folder === folder).manifest
    return join(release, `${name.slice(1).replace('/', '-')}-${version}.tgz`)
  }

  async function unpack(folder, destination) {
    mkdirSync(destination, { recursive: true })
    await run('tar', ['-xzf', tarball(folder), '--strip-components=1', '-C', destination])
  }

  return { tarball, unpack }
}
