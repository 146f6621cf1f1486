// `pnpm soak [--seed N] [--runs N] [--minutes N] [--log FILE]`
import { randomInt } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { parseArgs } from 'node:util'
import { reportOf } from './report.ts'
import { soak } from './soak.ts'

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: String(randomInt(1, 1e6)) },
    runs: { type: 'string', default: '1000' },
    minutes: { type: 'string', default: '9' },
    log: { type: 'string' },
  },
})

function wholeNumber(name: 'seed' | 'runs' | 'minutes'): number {
  if (/^[1-9]\d*$/.test(values[name].trim())) return Number(values[name])
  console.error(`--${name} takes a whole number from 1, not "${values[name]}".`)
  process.exit(2)
}

const seconds = (): number => Math.round(performance.now() / 1000)
const options = { seed: wholeNumber('seed'), runs: wholeNumber('runs'), limitMs: wholeNumber('minutes') * 60_000 }
console.log(`Soak of ${options.runs} runs, seed ${options.seed}\n`)
const outcome = await soak({ ...options, onProgress: sent => console.error(`${sent} sent after ${seconds()} s`) })
if (values.log) writeFileSync(values.log, outcome.log)
const hasPassed = outcome.breaches.length === 0
console.log(reportOf(outcome))
console.log(`\nSeed ${options.seed} ${hasPassed ? 'passed' : 'FAILED'} in ${seconds()} s.`)
// The stand-ins may still be waiting for replies that a fault swallowed.
process.exit(hasPassed ? 0 : 1)
