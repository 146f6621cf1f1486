#!/usr/bin/env node
// An older Node fails on the command's imports, so it is turned away before them.
const [major = 0, minor = 0] = process.versions.node.split('.').map(Number)

if (major >= 24 || (major === 22 && minor >= 19)) {
  const [{ main }, { guides }] = await Promise.all([import('@workhitch/cli'), import('./guide.ts')])
  await main(import.meta.filename, guides)
} else {
  console.error(
    'workhitch: DSH needs Node 22.19 or 24, and this is Node %s. Install a later one.',
    process.versions.node,
  )
  process.exitCode = 1
}
