// Every plugin builds with this file. Its manifest's `exports` name the entries; all but DSH is inlined.
import { readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { defineConfig, type Options } from 'tsup'
import { inlinedLicenses } from './scripts/licenses.ts'

interface Manifest {
  name: string
  exports: Record<string, string | { types?: string; default: string }>
  bin?: Record<string, string>
  dsh?: { client?: object }
}

const manifest = JSON.parse(readFileSync('package.json', 'utf8')) as Manifest
const modules = Object.values(manifest.exports).filter(target => typeof target !== 'string')
const sourceOf = (built: string): string => `src/${basename(built, '.js')}.ts`
const typed = modules.filter(target => target.types).map(target => sourceOf(target.default))
const tsconfig = join(import.meta.dirname, 'tsconfig.base.json')

const forNode: Options = {
  entry: [...modules.map(target => target.default), ...Object.values(manifest.bin ?? {})].map(sourceOf),
  tsconfig,
  format: 'esm',
  target: 'node22',
  // The browser half is built at the same time.
  clean: ['!client.cjs'],
  // `baseUrl` lets `paths` reach the private libraries, whose types are then inlined. Other plugins are peers.
  dts: typed.length > 0 && {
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
