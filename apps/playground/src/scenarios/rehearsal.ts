// Makes a scenario of a network's description: sends examples, plays the person, and prints each thread.
import { Dsh, until } from '@workhitch/dsh-testkit'
import { type Example, scriptExamples } from '../examples.ts'
import { type Entry, type Network, openCards, type Thread } from '../network.ts'
import type { Say, Scenario } from '../scenario.ts'

export interface Exchange {
  example: Example
  /** What the person does with an approval or a question. */
  allows?: boolean
  picks?: string
  /** Part of the right answer. */
  expects: string
}

export function rehearsal(network: Network, exchanges: Exchange[]): Scenario {
  return {
    title: network.title,
    variables: network.variables,

    async play(say) {
      await using counterpart = await network.start()
      await using dsh = await Dsh.start({ packages: ['bundle'], env: counterpart.env, rows: counterpart.rows })
      scriptExamples(dsh.model, [network])
      say('DSH', await dsh.waitForLink(network.id))

      for (const exchange of exchanges) {
        const thread = await counterpart.send(exchange.example.prompt)
        await until('the answer', () => playPerson(thread, exchange))
        const { state, entries } = thread.read()
        for (const entry of entries) print(entry, exchange, say)
        const isRight = entries.some(({ kind, text }) => kind === 'agent' && text.includes(exchange.expects))
        if (state !== 'answered' || !isRight) throw new Error(`The answer should have said "${exchange.expects}".`)
      }
    },
  }
}

/** Resolves with whether the thread has ended. */
async function playPerson(thread: Thread, { allows = false, picks = '' }: Exchange): Promise<boolean> {
  for (const card of openCards(thread)) {
    await (card.kind === 'approval' ? card.decide(allows) : card.answer([{ picks: [picks], typed: '' }]))
  }
  return thread.read().state !== 'open'
}

function print(entry: Entry, { allows, picks = '' }: Exchange, say: Say): void {
  if (entry.kind === 'approval') {
    say('agent asks', `${entry.text}\n${entry.subject}`)
    say('person', allows ? 'allows it' : 'denies it')
  } else if (entry.kind === 'questions') {
    for (const { text, options } of entry.questions) say('agent asks', `${text} [${options.join('] [')}]`)
    say('person', picks)
  } else {
    say(entry.kind, entry.text)
  }
}
