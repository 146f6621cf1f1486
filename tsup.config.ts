// Every plugin builds with this file. Its manifest's `exports` name the entries; all but DSH is inlined.
import { readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { defineConfig } from 'tsup'

interface Manifest {
  exports: Record<string, string | { types?: string; default: string }>
  bin?: Record<string, string>
}

const manifest = JSON.parse(readFileSync('package.json', 'utf8')) as Manifest
const modules = Object.values(manifest.exports).filter(target => typeof target !== 'string')
const sourceOf = (built: string): string => `src/${basename(built, '.js')}.ts`
const typed = modules.filter(target => target.types).map(target => sourceOf(target.default))

export default defineConfig({
  entry: [...modules.map(target => target.default), ...Object.values(manifest.bin ?? {})].map(sourceOf),
  tsconfig: join(import.meta.dirname, 'tsconfig.base.json'),
  format: 'esm',
  target: 'node22',
  clean: true,
  dts: typed.length > 0 && { entry: typed, resolve: [/^@workhitch\//], compilerOptions: { ignoreDeprecations: '6.0' } },
  external: [/^@deepseek-ai\//, 'bufferutil', 'utf-8-validate'],
  // `node:sqlite` has no unprefixed name.
  removeNodeProtocol: false,
  // Inlined CommonJS libraries call `require` for Node's own modules.
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
})
