// Every plugin builds with this file. Its manifest's `exports` name the entries; all but DSH is inlined.
import { readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { defineConfig, type Options } from 'tsup'
import { inlinedLicenses } from './scripts/licenses.ts'

interface Manifest {
  name: string
  exports: Record<string, string | { types?: string; default: string }>
  /** A library exports its source to the workspace, and what is built from that to everyone else. */
  publishConfig?: Pick<Manifest, 'exports'>
  bin?: Record<string, string>
  dsh?: { client?: object }
}

const manifest = JSON.parse(readFileSync('package.json', 'utf8')) as Manifest
const entry: Record<string, string> = {}
const typed: Record<string, string> = {}
for (const [subpath, target] of Object.entries(manifest.publishConfig?.exports ?? manifest.exports)) {
  if (typeof target === 'string') continue
  const name = basename(target.default, '.js')
  const inWorkspace = manifest.exports[subpath]
  entry[name] = typeof inWorkspace === 'string' ? inWorkspace : `src/${name}.ts`
  if (target.types) typed[name] = entry[name]
}
for (const name of Object.values(manifest.bin ?? {}).map(built => basename(built, '.js')))
  entry[name] = `src/${name}.ts`
const tsconfig = join(import.meta.dirname, 'tsconfig.base.json')

const forNode: Options = {
  entry,
  tsconfig,
  format: 'esm',
  target: 'node22',
  // The browser half is built at the same time.
  clean: ['!client.cjs'],
  // `baseUrl` lets `paths` reach the private libraries, whose types are then inlined. Other plugins are peers.
  dts: Object.keys(typed).length > 0 && {
    entry: typed,
    compilerOptions: { baseUrl: import.meta.dirname, ignoreDeprecations: '6.0' },
  },
  external: [/^@deepseek-ai\//, 'bufferutil', 'utf-8-validate'],
  esbuildPlugins: [inlinedLicenses],
  // `node:sqlite` has no unprefixed name.
  removeNodeProtocol: false,
  // Inlined CommonJS libraries call `require` for Node's own modules.
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
}

/** DSH's page loads a plugin as a CommonJS factory under the package's name, and supplies React and its own parts. */
const forBrowser: Options = {
  entry: { client: 'src/client/index.ts' },
  tsconfig,
  format: 'cjs',
  platform: 'browser',
  target: 'es2022',
  loader: { '.css': 'text' },
  external: [/^@deepseek-ai\//, 'react'],
  banner: { js: `__ModuleLoader__.load({ id: '${manifest.name}', factory(require) { const module = {};` },
  footer: { js: 'return module.exports } })' },
}

export default defineConfig(manifest.dsh?.client ? [forNode, forBrowser] : forNode)
