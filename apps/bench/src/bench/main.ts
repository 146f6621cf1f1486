// `pnpm bench`: prints a Markdown table, and exits with 1 if a target is missed.
import { execFileSync } from 'node:child_process'
import { mkdtempDisposableSync } from 'node:fs'
import { availableParallelism, cpus, loadavg, tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { abandonWaits, REPOSITORY_ROOT } from '@workhitch/dsh-testkit'
import { isMissed, rowOf, TABLE_HEAD } from './figures.ts'
import { SIZES } from './sizes.ts'
import { type Release, SUITES } from './suites.ts'

const USAGE = `Usage: pnpm bench [--full | --tiny] [${Object.keys(SUITES).join(' | ')}]...`

function refuse(cause: string): never {
  console.error(`${cause}\n${USAGE}`)
  process.exit(2)
}

function readArguments(): { values: { full?: boolean; tiny?: boolean }; positionals: string[] } {
  try {
    return parseArgs({ options: { full: { type: 'boolean' }, tiny: { type: 'boolean' } }, allowPositionals: true })
  } catch (error) {
    return refuse((error as Error).message)
  }
}

function pack(folder: string): Release {
  const listing = execFileSync(process.execPath, [join(REPOSITORY_ROOT, 'scripts/tarballs.ts'), folder])
  const paths = listing.toString().split('\n')
  const find = (name: RegExp): string => paths.find(path => name.test(path)) ?? refuse(`Nothing packed matches ${name}`)
  return { bundle: find(/workhitch-dsh-\d[^/]*$/), vk: find(/workhitch-dsh-vk-\d[^/]*$/) }
}

const { values, positionals } = readArguments()
const size = SIZES[values.full ? 'full' : values.tiny ? 'tiny' : 'usual']
const byDefault = Object.keys(SUITES).filter(name => values.full || name !== 'web')
const names = positionals.length > 0 ? positionals : byDefault
const suites = names.map(
  name => (Object.hasOwn(SUITES, name) && SUITES[name]) || refuse(`There is no suite "${name}".`),
)

const [load = 0] = loadavg()
console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, load ${load.toFixed(1)}, Node ${process.version}`)
console.log(`Medians, with the 95th percentile in brackets.\n\n${TABLE_HEAD}`)

// Failing every wait unwinds the suite, which stops its processes and removes its homes.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => abandonWaits('The benchmark was interrupted'))

using scratch = mkdtempDisposableSync(join(tmpdir(), 'workhitch-release-'))
const release = pack(scratch.path)
let missed = 0
for (const suite of suites) {
  for await (const figure of suite(release, size)) {
    console.log(rowOf(figure))
    if (isMissed(figure)) missed++
  }
}
console.log(`\nTargets missed: ${missed}. It took ${Math.round(process.uptime())} s.`)
process.exitCode = missed > 0 ? 1 : 0
