// `/workhitch`. Only a person's typing runs a command, and its result is shown without reaching the model.
import type { CommandDefinition } from '@deepseek-ai/dsh-commands'
import type { NetworkSummary, Operator, RunSummary } from '@workhitch/dsh-core'

const USAGE = 'status | runs | pause [network] | resume [network] | cancel <run>'

export function slashCommand(operator: Operator): CommandDefinition {
  return {
    name: 'workhitch',
    description: "Show the worker's links and runs, pause it, or cancel a run",
    input: { hint: USAGE },
    handler({ rawInput }) {
      try {
        return { kind: 'success', text: carryOut(operator, rawInput.trim().split(/\s+/)).join('\n') }
      } catch (error) {
        return { kind: 'error', text: (error as Error).message }
      }
    },
  }
}

/** The first line is what the collapsed row shows. */
function carryOut(operator: Operator, [typedVerb = '', target, ...surplus]: string[]): string[] {
  const verb = typedVerb.toLowerCase() || 'status'
  if (verb === 'status' && !target) {
    const { state, isHealthy, networks, openRuns } = operator.status()
    const headline = `The worker is ${state} and ${isHealthy ? 'healthy' : 'needs attention'}.`
    return [headline, ...networks.flatMap(linesOfLink), ...openRuns.map(lineOfRun)]
  }
  if (verb === 'runs' && !target) {
    const runs = operator.runs()
    return runs.length > 0 ? ['The latest runs:', ...runs.map(lineOfRun)] : ['There are no runs.']
  }
  if ((verb === 'pause' || verb === 'resume') && surplus.length === 0) {
    operator[verb](target)
    return [`${verb === 'pause' ? 'Paused' : 'Resumed'} ${target ?? 'every network'}.`]
  }
  const runNumber = /^#?(\d+)$/.exec(target ?? '')?.[1]
  if (verb === 'cancel' && runNumber && surplus.length === 0) {
    operator.cancel(Number(runNumber))
    return [`Cancelled run ${runNumber}.`]
  }
  throw new Error(`Usage: /workhitch ${USAGE}`)
}

function linesOfLink({ id, link, isPaused, runs, outbox }: NetworkSummary): string[] {
  const counts = Object.entries({ ...runs, undelivered: outbox.pending, 'set aside': outbox.setAside })
  const facts = counts.filter(([, count]) => count > 0).map(([what, count]) => `${count} ${what}`)
  const notes = [link.cause, link.remedy].flatMap(note => (note ? `  ${oneLine(note)}` : []))
  return [[`${id}: ${link.state}`, ...(isPaused ? ['paused'] : []), ...facts].join(', '), ...notes]
}

function lineOfRun({ number, network, state, usage, title }: RunSummary): string {
  return `#${number} ${network} ${state}, ${usage.input + usage.output} tokens: ${oneLine(title)}`
}

/** Others' text must not pass for a line of ours. */
function oneLine(text: string): string {
  return text.replaceAll(/\s+/g, ' ')
}
