import { type BcnCard, type BcnRun, BcnServer } from '@workhitch/dsh-testkit'
import { EXAMPLES } from '../examples.ts'
import { type Entry, type Network, RECONNECT_MS, type Thread } from '../network.ts'

const STATES = { final: 'answered', error: 'failed', aborted: 'cancelled' } as const

export const bcn: Network = {
  id: 'bcn',
  title: 'Avernet BCN',
  variables: ['BCN_ENDPOINT', 'BCN_BOT_NAME', 'BCN_ONBOARDING_TOKEN'],
  note: 'You chat with a Bot. BCN keeps no message for a Bot that is offline.',
  examples: EXAMPLES,

  async start() {
    const server = await BcnServer.start()
    return {
      env: server.env(),
      rows: [{ id: 'bcn-transport', config: { reconnectMaxMs: RECONNECT_MS } }],
      faults: server.faults,
      send: text => openChat(server, text),
      [Symbol.asyncDispose]: () => server[Symbol.asyncDispose](),
    }
  },
}

async function openChat(server: BcnServer, opening: string): Promise<Thread> {
  const first = await server.send(opening)
  const turns = [{ text: opening, run: first }]
  return {
    read() {
      const ending = turns.every(({ run }) => run.ending) ? turns.at(-1)?.run.ending : undefined
      return {
        state: ending ? STATES[ending.state] : 'open',
        entries: turns.flatMap(({ text, run }): Entry[] => [{ kind: 'person', text }, ...entriesOf(server, run)]),
      }
    },
    async followUp(text) {
      turns.push({ text, run: await server.send(text, { session: first.session }) })
    },
    async cancel() {
      // The newest first, or cancelling one run would start the next.
      for (const { run } of turns.toReversed()) if (!run.ending) await run.abort()
    },
  }
}

function entriesOf(server: BcnServer, run: BcnRun): Entry[] {
  // A card is announced again after each reconnect.
  const unseen = new Set(server.interactions.of(run))
  const entries = run.events.flatMap(({ event, payload }): Entry | [] => {
    if (event === 'agent' && payload.stream === 'tool' && payload.phase === 'start') {
      const { command } = payload.args as { command?: unknown }
      return { kind: 'tool', text: typeof command === 'string' ? `$ ${command}` : String(payload.name) }
    }
    const card = unseen.values().find(({ id }) => id === payload.interactionId)
    return card && unseen.delete(card) ? entryOf(card) : []
  })
  if (run.reply) entries.push({ kind: run.ending?.state === 'error' ? 'notice' : 'agent', text: run.reply })
  return entries
}

function entryOf(card: BcnCard): Entry {
  const { id, isOpen, payload } = card
  if (payload.kind !== 'ask_user') {
    const [yes = '', no = ''] = payload.options.map(option => option.decision)
    const subject = [payload.command, payload.description].filter(part => typeof part === 'string').join('\n')
    const decide = (allow: boolean): Promise<unknown> => card.decide(allow ? yes : no)
    return { kind: 'approval', id, isOpen, text: String(payload.title), subject, decide }
  }
  const { questions } = payload
  return {
    kind: 'questions',
    id,
    isOpen,
    text: 'The Bot asks',
    questions: questions.map(({ question, options = [], multiSelect = false }) => ({
      text: question,
      options: options.map(option => option.value),
      multiSelect,
    })),
    answer: answers =>
      card.submit(Object.fromEntries(questions.map(({ questionId }, index) => [questionId, answers[index] ?? {}]))),
  }
}
