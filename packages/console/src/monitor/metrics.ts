// The status model and the endings of runs, in Prometheus's text format.
import type { Ending, EndState, NetworkSummary, Run, Status } from '@workhitch/dsh-core'
import { Counter, Gauge, Histogram, Registry } from 'prom-client'

const LINK_STATES: NetworkSummary['link']['state'][] = ['off', 'connecting', 'ready', 'retrying', 'failed']
const END_STATES: EndState[] = ['completed', 'failed', 'cancelled', 'interrupted']
const SECONDS = [0.1, 1, 5, 15, 60, 300, 900, 3600]

interface Definition {
  name: string
  help: string
  labelNames: string[]
  registers: Registry[]
}

export class Metrics {
  /** prom-client's global one would refuse these names a second time, after an edit of the row. */
  readonly #registry = new Registry()
  readonly contentType = this.#registry.contentType

  readonly #healthy = new Gauge(this.#metric('healthy', '1 while /healthz answers 200.'))
  readonly #link = new Gauge(this.#metric('link_state', "1 for each link's present state.", 'network', 'state'))
  readonly #paused = new Gauge(this.#metric('paused', '1 while the operator has paused a network.', 'network'))
  readonly #open = new Gauge(this.#metric('open_runs', 'Runs that have not ended.', 'network', 'state'))
  readonly #outbox = new Gauge(this.#metric('outbox_entries', 'Undelivered messages.', 'network', 'state'))
  readonly #today = new Gauge(this.#metric('tokens_today', "Tokens against the UTC day's budget.", 'network'))
  readonly #ended = new Counter(this.#metric('runs_total', 'Runs that have ended.', 'network', 'state'))
  readonly #tokens = new Counter(this.#metric('tokens_total', 'Tokens of ended runs.', 'network', 'direction'))
  readonly #queueTime = new Histogram({
    ...this.#metric('run_queue_seconds', "From a run's acceptance to its start.", 'network'),
    buckets: SECONDS,
  })
  readonly #runTime = new Histogram({
    ...this.#metric('run_duration_seconds', "From a run's start to its end.", 'network'),
    buckets: SECONDS,
  })

  count({ network, acceptedAtMs, startedAtMs, endedAtMs = Date.now() }: Run, { state, usage }: Ending): void {
    this.#ended.inc({ network, state })
    this.#tokens.inc({ network, direction: 'input' }, usage.input)
    this.#tokens.inc({ network, direction: 'output' }, usage.output)
    if (startedAtMs === undefined) return
    this.#queueTime.observe({ network }, (startedAtMs - acceptedAtMs) / 1000)
    this.#runTime.observe({ network }, (endedAtMs - startedAtMs) / 1000)
  }

  text({ isHealthy, networks }: Status): Promise<string> {
    this.#healthy.set(Number(isHealthy))
    for (const { id: network, link, takesWork, isPaused, runs, outbox, tokensToday } of networks) {
      for (const state of LINK_STATES) this.#link.set({ network, state }, Number(link.state === state))
      if (!takesWork) continue
      this.#paused.set({ network }, Number(isPaused))
      for (const [state, count] of Object.entries(runs)) this.#open.set({ network, state }, count)
      this.#outbox.set({ network, state: 'pending' }, outbox.pending)
      this.#outbox.set({ network, state: 'set-aside' }, outbox.setAside)
      this.#today.set({ network }, tokensToday)
      // Prometheus sees no increase in a series that first appears at 1.
      for (const state of END_STATES) this.#ended.inc({ network, state }, 0)
    }
    return this.#registry.metrics()
  }

  #metric(name: string, help: string, ...labelNames: string[]): Definition {
    return { name: `workhitch_${name}`, help, labelNames, registers: [this.#registry] }
  }
}
