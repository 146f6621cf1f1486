// The gateway's frames, as calls to the core. A frame that names no run cannot be answered, and is dropped.
import { randomUUID } from 'node:crypto'
import type { RunRequest } from '@workhitch/dsh-core'
import * as z from 'zod'
import { failedFrame } from './frames.ts'
import { DRIVER } from './identity.ts'
import { promptOf } from './prompt.ts'
import type { OrgxNetwork, RunData } from './run-data.ts'
import { directoryWithin, OUTSIDE_ROOT } from './workspace.ts'

/** The failure code of a dispatch that is meant for another kind of peer. */
export const NOT_OURS = 'NOT_FOR_THIS_PEER'
const NOT_STORED = 'The peer cannot write its journal, so it has not taken this run. Its operator can see why.'

const Id = z.string().min(1).max(1024)
const OptionalId = Id.optional().catch(undefined)

const Frame = z.looseObject({
  kind: z.string(),
  // It becomes a segment of the receipt's URL.
  run_id: Id.refine(id => id.isWellFormed() && !/^\.\.?$/.test(id)),
  idempotency_key: OptionalId,
})
type Frame = z.infer<typeof Frame>

const Addressee = z.object({
  protocol_version: z.unknown().optional(),
  task: z.object({ driver: z.unknown().optional() }),
})

const Task = z.object({
  title: z.string().trim().min(1),
  description: z.string().trim().nullish(),
  repo_path: z.string().trim().nullish(),
  skill_ids: z.array(z.string().trim().min(1)).nullish(),
  workspace_id: OptionalId,
  initiative_id: OptionalId,
  workstream_id: OptionalId,
  task_id: OptionalId,
})
export type Task = z.infer<typeof Task>

const Dispatch = z.object({ task: Task, timeout_seconds: z.number().nullish() })

/** Returns the frame to answer with, for a dispatch that could not be stored and so gets no ending. */
export function receive(network: OrgxNetwork, root: string, text: string): object | undefined {
  const frame = parseFrame(text)
  if (frame?.kind === 'task.cancel') network.cancel(frame.run_id)
  if (frame?.kind !== 'task.dispatch') return undefined
  // A duplicate, by key or by id, gets no reply: any terminal message could end the run that owns the id.
  const conversation = frame.idempotency_key ?? frame.run_id
  if (network.sessionOf(conversation)) return undefined
  const work = workOf(frame, root)
  try {
    const request = { id: frame.run_id, conversation, sessionId: `orgx-${randomUUID()}`, ...work }
    network.submit(request, { inBackground: true })
    return undefined
  } catch {
    return failedFrame({ id: frame.run_id }, NOT_STORED, { recoverable: true })
  }
}

function parseFrame(text: string): Frame | undefined {
  try {
    return Frame.parse(JSON.parse(text))
  } catch {
    return undefined
  }
}

type Work = Omit<RunRequest<RunData>, 'id' | 'conversation' | 'sessionId'>

function workOf(frame: Frame, root: string): Work {
  const addressee = Addressee.safeParse(frame).data
  if (addressee?.protocol_version === 2) return refused(NOT_OURS, 'This peer speaks protocol version 1, not 2.')
  if (addressee && addressee.task.driver !== DRIVER)
    return refused(NOT_OURS, `This peer has only the driver ${DRIVER}.`)
  const { data, error } = Dispatch.safeParse(frame)
  if (error) {
    const faults = error.issues.slice(0, 3).map(issue => `${issue.path.join('.')}: ${issue.message}`)
    return refused('INVALID_DISPATCH', `The dispatch is malformed (${faults.join('; ')}).`)
  }
  const { task, timeout_seconds } = data
  const directory = directoryWithin(root, task.repo_path ?? '')
  if (!directory) return refused('OUTSIDE_WORKSPACE', OUTSIDE_ROOT)
  return {
    title: `OrgX: ${task.title}`,
    text: promptOf(frame.run_id, task),
    cwd: directory,
    lane: directory,
    timeoutMs: timeout_seconds && timeout_seconds > 0 ? Math.ceil(timeout_seconds * 1000) : undefined,
    data: { directory, initiativeId: task.initiative_id, workstreamId: task.workstream_id },
  }
}

function refused(code: string, message: string): Work {
  return { title: 'OrgX', text: '', data: {}, refusal: { code, message } }
}
