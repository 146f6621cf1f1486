import { defineConfig } from 'vitest/config'

// Tests wait on events, so these only bound a failure.
export default defineConfig({ test: { testTimeout: 120_000, hookTimeout: 120_000 } })
