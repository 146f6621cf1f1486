import { join } from 'node:path'
import { defineConfig } from 'vitest/config'

export default defineConfig({
  resolve: {
    alias: [
      { find: /^@workhitch\/dsh-([a-z-]+)$/, replacement: join(import.meta.dirname, 'packages/$1/src/index.ts') },
    ],
  },
  test: {
    include: ['{packages,apps,examples}/*/tests/**/*.spec.ts'],
    // Tests wait on events, so these only bound a failure. Most of a test's time is DSH booting.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { requireAssertions: true },
    maxWorkers: '150%',
  },
})
