// The work that the scripted model knows how to do. The tools that it calls are real.
import { asks, runs, runsEscalated, says, type ScriptedModel, type Step } from '@workhitch/dsh-testkit'
import type { Network } from './network.ts'

const SLOW_SECONDS = 10
const UNSCRIPTED =
  'My model is scripted, so I act only on the examples. Start with DEEPSEEK_API_KEY set for real answers.'

export interface Example {
  label: string
  prompt: string
  /** The model's tool call. */
  act: Step
  /** Its answer, from that tool's result. */
  report(result: string): string
}

export const SHELL: Example = {
  label: 'Shell command',
  prompt: 'What is 6 times 7? Ask the shell.',
  act: runs('echo $((6 * 7))'),
  report: result => `The shell says ${result}.`,
}

export const APPROVAL: Example = {
  label: 'Needs approval',
  prompt: 'Create release.txt, with full access.',
  act: runsEscalated('touch release.txt && echo created'),
  report: result => (result === 'created' ? 'I created release.txt.' : 'That was not allowed, so I left it.'),
}

export const QUESTION: Example = {
  label: 'Question',
  prompt: 'Ask me whether to deploy to staging or to production.',
  act: asks({
    id: 'target',
    question: 'Where should I deploy?',
    options: [{ label: 'Staging' }, { label: 'Production' }],
  }),
  report(result) {
    if (!result.startsWith('{')) return result
    const [given] = (JSON.parse(result) as { answers: { selected: string[]; custom?: string }[] }).answers
    const choice = given?.custom ?? given?.selected[0]
    return choice ? `You chose: ${choice}` : 'You did not choose, so I deploy nowhere.'
  },
}

const SLOW: Example = {
  label: 'Slow job',
  prompt: `Sleep for ${SLOW_SECONDS} seconds in the shell, then tell me the time.`,
  act: runs(`sleep ${SLOW_SECONDS} && date -u +%T`),
  report: result => `I finished at ${result} UTC.`,
}

export const EXAMPLES = [SHELL, APPROVAL, QUESTION, SLOW]

export function scriptExamples(model: ScriptedModel, networks: Network[]): void {
  const wrappingUp = (answer: Step): Step[] => [
    request => networks.map(network => network.wrapUp?.(request)).find(Boolean) ?? answer,
    answer,
  ]
  model.keepsRequests = false
  model.on('', says(UNSCRIPTED))
  for (const example of new Set(networks.flatMap(network => network.examples))) {
    const answer: Step = ({ toolResults: [result = ''] }) => says(example.report(result.trim()))
    model.on(example.prompt, example.act, ...wrappingUp(answer))
  }
}
