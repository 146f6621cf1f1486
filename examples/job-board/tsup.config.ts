import { defineConfig } from 'tsup'

// All but DSH is inlined, so the plugin installs with nothing else.
export default defineConfig({
  entry: ['src/index.ts'],
  format: 'esm',
  target: 'node22',
  clean: true,
  external: [/^@deepseek-ai\//],
  // Inlined CommonJS libraries call `require` for Node's own modules.
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
})
