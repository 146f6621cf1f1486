import { randomUUID } from 'node:crypto'
import { calls, OrgxGateway, OrgxMcpServer, type OrgxRun } from '@workhitch/dsh-testkit'
import { type Example, EXAMPLES } from '../examples.ts'
import { type Entry, type Network, RECONNECT_MS, type Thread, type ThreadState } from '../network.ts'

const STATES: Record<string, ThreadState> = { awaiting_review: 'answered', abandoned: 'cancelled' }

export const SEARCH: Example = {
  label: 'OrgX tool',
  prompt: 'Search OrgX for the release plan.',
  act: calls('mcp__orgx__orgx_search', { query: 'the release plan' }),
  report: result => `OrgX answers: ${result}`,
}

export const orgx: Network = {
  id: 'orgx-peer',
  title: 'OrgX',
  variables: [
    'ORGX_API_KEY',
    'ORGX_WORKSPACE_ID',
    'ORGX_INSTALLATION_ID',
    'ORGX_WORKSPACE_ROOT',
    'ORGX_DEEPSEEK_HOST_ACCESS_ACK',
  ],
  note: 'You dispatch runs to a connected peer. They take turns, and each ends in a receipt.',
  examples: [...EXAMPLES, SEARCH],

  async start() {
    const servers = new AsyncDisposableStack()
    const gateway = servers.use(await OrgxGateway.start())
    const mcp = servers.use(await OrgxMcpServer.start())
    // A visit may outlast the hour that a real token has.
    mcp.oauth.accessTokenSeconds = 365 * 24 * 3600
    return {
      env: { ...gateway.env(), ...mcp.env(), ORGX_WORKSPACE_ROOT: '.' },
      // The presence interval is also the longest wait to reconnect, and would pace the calls for a real key's balance.
      rows: [{ id: 'orgx-peer', config: { presenceIntervalMs: RECONNECT_MS, checkBalance: false } }],
      faults: gateway.faults,
      async send(title) {
        // Only a run within an initiative can ask a person.
        const run = gateway.dispatch(title, { initiative_id: randomUUID() })
        await gateway.flushed()
        return threadOf(run, title)
      },
      [Symbol.asyncDispose]: () => servers.disposeAsync(),
    }
  },
}

function threadOf(run: OrgxRun, title: string): Thread {
  return {
    read() {
      const [outcome] = run.outcomes
      const state = outcome ? (STATES[outcome] ?? 'failed') : 'open'
      const entries: Entry[] = [
        { kind: 'person', text: title },
        ...run.steps.flatMap((step): Entry | [] => (step.kind === 'chat' ? [] : { kind: 'tool', text: step.summary })),
        ...run.decisions.map(decision => entryOf(decision, state === 'open')),
      ]
      if (run.text)
        entries.push({ kind: state === 'open' || state === 'answered' ? 'agent' : 'notice', text: run.text })
      const [receipt] = run.receipts
      if (receipt) entries.push({ kind: 'tool', text: `receipt: ${outcome}, ${receipt.tokens_used} tokens` })
      return { state, entries }
    },
    cancel: async () => run.cancel(),
  }
}

function entryOf(decision: OrgxRun['decisions'][number], isRunOpen: boolean): Entry {
  const { attention_kind, question, context = '', options = [], response_mode } = decision.request
  const card = { id: decision.id, isOpen: isRunOpen && !decision.question.resolved }
  if (attention_kind === 'permission') {
    const decide = async (allow: boolean): Promise<void> => decision.choose(allow ? 'Allow once' : 'Deny')
    return { ...card, kind: 'approval', text: question, subject: context, decide }
  }
  const multiSelect = response_mode === 'multi_select'
  return {
    ...card,
    kind: 'questions',
    text: context || 'The agent asks',
    questions: [{ text: question, options: options.map(option => option.label), multiSelect }],
    answer: async answers => decision.resolve({ answer: answers.flatMap(({ picks, typed }) => [...picks, typed]) }),
  }
}
