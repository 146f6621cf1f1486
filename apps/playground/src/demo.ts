// Plays every scenario, prints its exchange, and exits 0 only if all of them were answered.
import { constants } from 'node:os'
import { styleText } from 'node:util'
import { abandonWaits } from '@workhitch/dsh-testkit'
import { interruption } from './interruption.ts'
import type { Say } from './scenario.ts'
import { scenarios } from './scenarios/index.ts'

const SPEAKER_WIDTH = 12

const say: Say = (speaker, text) => {
  const indented = text.trimEnd().replaceAll('\n', `\n${' '.repeat(SPEAKER_WIDTH + 2)}`)
  console.log(`${styleText('dim', speaker.padStart(SPEAKER_WIDTH))}  ${indented}`)
}

console.log('DSH, its tools and Workhitch are real. The model is scripted, and each server is a local stand-in.')

let interruptedBy: NodeJS.Signals | undefined
void interruption().then(signal => {
  interruptedBy = signal
  abandonWaits('The demo was interrupted')
})

const unanswered: string[] = []
for (const scenario of scenarios) {
  console.log(`\n${styleText('bold', scenario.title)}`)
  try {
    await scenario.play(say)
  } catch (error) {
    unanswered.push(scenario.title)
    if (!interruptedBy) console.error(error)
  }
  if (interruptedBy) process.exit(128 + constants.signals[interruptedBy])
}

console.log(unanswered.length === 0 ? '\nAll work was answered.' : `\nNot answered: ${unanswered.join(', ')}.`)
process.exitCode = unanswered.length === 0 ? 0 : 1
