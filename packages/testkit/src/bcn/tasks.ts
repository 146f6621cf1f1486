// Tasks: a manager's dispatch becomes a worker's run, and that run's ending a new message to the manager.
import { randomUUID } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import type { BcnBot } from './bot.ts'
import { parseOrRefuse, RequestError, unsigned } from './frames.ts'
import type { BcnGroup } from './groups.ts'
import { type BcnEnding, endingOf } from './run-event.ts'
import type { BcnRun } from './run.ts'
import type { BcnServer } from './server.ts'

const Scope = z.object({ group_id: z.string(), session_id: z.string().nullish() })
const Dispatch = Scope.extend({
  target_bot: z.string(),
  message: z.string(),
  timeout_s: unsigned.nullish(),
  response_mode: z.string().nullish(),
})
const Complete = Scope.extend({ summary: z.string(), status: z.string().default('completed') })
const Status = z.strictObject({ task_refs: z.array(z.string()) })
const Cancel = z.strictObject({ task_ref: z.string(), reason: z.string() })

const OUTCOMES = {
  final: { status: 'completed', heading: '任务完成' },
  error: { status: 'failed', heading: '任务失败' },
  aborted: { status: 'cancelled', heading: '任务中断' },
}

export interface BcnTask {
  id: string
  ref: string
  group: BcnGroup
  manager: BcnBot
  message: string
  /** The worker's run. */
  run: BcnRun
  /** The manager's run on the result. */
  result?: BcnRun
  /** The tool's start event came first, with the same arguments, so the worker may act for the human caller. */
  wasAnnounced: boolean
}

export class BcnTasks {
  /** Oldest first. */
  readonly all: BcnTask[] = []
  readonly #server: BcnServer

  constructor(server: BcnServer) {
    this.#server = server
    const serve = <Params>(
      method: string,
      schema: z.ZodType<Params>,
      handle: (params: Params, bot: BcnBot) => unknown,
    ): void =>
      void server.methods.set(method, (connection, params) =>
        handle(parseOrRefuse(schema, params, `${method} params`), server.botOf(connection)),
      )
    serve('task.dispatch', Dispatch, (params, bot) => this.#dispatch(params, bot))
    serve('task.complete', Complete, (params, bot) => this.#complete(params, bot))
    serve('task.cancel', Cancel, params => this.#cancel(params))
    serve('task.status', Status, ({ task_refs }) => {
      if (task_refs.length === 0 || task_refs.length > 20) throw new RequestError('internal_error', 'Bad task_refs')
      return { tasks: task_refs.map(ref => this.#view(ref)) }
    })
    server.eventProcessors.add((event, run) => {
      const task = this.all.find(known => known.run === run)
      const ending = endingOf(event)
      if (task && ending) this.#report(task, ending)
    })
  }

  #managed({ group_id }: z.infer<typeof Scope>, bot: BcnBot): BcnGroup {
    const group = this.#server.groups.get(group_id)
    if (group.type !== 'manager_worker') throw new RequestError('unsupported_service_mode', 'Not a task group')
    if (group.roles.get(bot) !== 'manager') throw new RequestError('unauthorized', 'Only the manager may')
    return group
  }

  #dispatch(params: z.infer<typeof Dispatch>, manager: BcnBot): object {
    const { group_id, session_id, ...args } = params
    const group = this.#managed(params, manager)
    if ((session_id ?? group_id) !== group.session) throw new RequestError('internal_error', 'Unknown task session')
    const [worker] = group.find(params.target_bot)
    if (!worker) throw new RequestError('target_not_found', `No Bot ${params.target_bot} in this group`)
    if (!worker.connection) throw new RequestError('bot_not_connected', `Bot ${worker.id} is not connected`)
    const wasAnnounced = [...this.#server.runs.values()]
      .flatMap(run => (run.bot === manager && !run.ending ? run.tools : []))
      .some(tool => tool.name === 'bcs_assign_task' && tool.phase === 'start' && isDeepStrictEqual(tool.args, args))
    const id = randomUUID()
    const ref = `T-${id.slice(0, 8)}`
    const text = `[来自 ${manager.name} 的任务 ref=${ref}]\n${params.message}`
    const run = this.#post('task', group, manager, worker, text, {})
    this.all.push({ id, ref, group, manager, message: params.message, run, wasAnnounced })
    return { task_id: id, status: 'dispatched' }
  }

  #report(task: BcnTask, { state, text }: BcnEnding): void {
    const { id, ref, group, manager, message, run } = task
    if (task.result || !manager.connection) return
    const result = `[${OUTCOMES[state].heading}] ref=${ref} | Worker：${run.bot.name} | 任务：${message.slice(0, 80)}\n---\n${text}`
    task.result = this.#post('task-result', group, run.bot, manager, result, { task_id: id })
  }

  #post(
    variant: 'task' | 'task-result',
    group: BcnGroup,
    from: BcnBot,
    to: BcnBot,
    text: string,
    more: object,
  ): BcnRun {
    const message = { role: 'user', timestamp: Math.floor(Date.now() / 1000), content: [{ type: 'text', text }] }
    const sender = { id: from.id, name: from.name ?? from.id }
    return this.#server.post(text, { variant, session: group.session, to, from: sender, params: { message, ...more } })
  }

  #complete(params: z.infer<typeof Complete>, manager: BcnBot): object {
    const { summary, status, group_id, session_id } = params
    const group = this.#managed(params, manager)
    if (status !== 'completed' && status !== 'error') throw new RequestError('invalid_status', `No status ${status}`)
    if (this.all.some(task => task.group === group && !task.run.ending)) {
      throw new RequestError('internal_error', 'Completion is blocked by pending targets')
    }
    group.completion = { summary, status, wholeGroup: (session_id ?? group_id) === group.id }
    return { ok: true }
  }

  async #cancel({ task_ref: ref, reason }: z.infer<typeof Cancel>): Promise<object> {
    if (!reason.trim() || Buffer.byteLength(reason) > 1024) throw new RequestError('internal_error', 'Bad reason')
    const [task, another] = this.#find(ref)
    if (!task || another) return this.#view(ref)
    if (task.run.ending) return { ref, status: 'already_finished' }
    if (!task.run.bot.connection) return { ref, status: 'unknown' }
    return { ref, status: (await task.run.abort()).ok ? 'cancelled' : 'cancel_failed' }
  }

  #view(ref: string): object {
    const [task, another] = this.#find(ref)
    if (!task || another) return { ref, status: task ? 'ambiguous' : 'not_found' }
    const { ending } = task.run
    return ending ? { ref, status: OUTCOMES[ending.state].status } : { ref, status: 'running', running_s: 1, idle_s: 0 }
  }

  #find(ref: string): BcnTask[] {
    const digits = ref
      .replace(/^(T-|bcs_intent_)/, '')
      .replaceAll('-', '')
      .toLowerCase()
    if (!/^[\da-f]{8,32}$/.test(digits)) throw new RequestError('internal_error', 'Malformed task ref')
    return this.all.filter(task => task.id.replaceAll('-', '').startsWith(digits))
  }
}
