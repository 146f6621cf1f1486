// Packs every installable package into release/, or into the folder that the first argument names.
import { execFileSync } from 'node:child_process'
import { globSync, mkdirSync, readFileSync, rmSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'

const TARBALLS = 'workhitch-dsh-*.tgz'

const root = dirname(import.meta.dirname)
const destination = resolve(process.argv[2] ?? join(root, 'release'))
const tarballs = (): string[] => globSync(TARBALLS, { cwd: destination }).map(name => join(destination, name))

mkdirSync(destination, { recursive: true })
// An older version beside the new one would match the same install command.
for (const stale of tarballs()) rmSync(stale)

for (const manifest of globSync('packages/*/package.json', { cwd: root }).map(path => join(root, path))) {
  if ((JSON.parse(readFileSync(manifest, 'utf8')) as { private?: boolean }).private) continue
  // `prepack` would build again what is built already.
  execFileSync('pnpm', ['pack', '--config.ignore-scripts=true', '--pack-destination', destination], {
    cwd: dirname(manifest),
  })
}

console.log(tarballs().sort().join('\n'))
