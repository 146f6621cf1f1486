// The Web UI draws these again from a stored session, so they may use nothing but the call and its result.
import { expect, it } from 'vitest'
import { assignTask, completeTask } from '../src/tools/assign.ts'
import { route } from '../src/tools/route.ts'
import { cancelTask, taskStatus } from '../src/tools/supervise.ts'

const task_ref = 'T-1a2b3c4d'

it.each([
  {
    tool: assignTask(),
    args: { target_bot: 'Walt', message: 'Count.' },
    value: { ok: true, task_ref, task_id: '1a2b3c4d', status: 'dispatched' },
    cards: [{ title: 'Assign to Walt', rawInput: 'Count.' }, { title: `Assigned ${task_ref} to Walt` }],
  },
  {
    tool: taskStatus(),
    args: { task_refs: [task_ref] },
    value: { ok: true, tasks: [{ task_ref, status: 'running' }] },
    cards: [{ title: `Check ${task_ref}`, kind: 'read' }, { title: `${task_ref}: running` }],
  },
  {
    tool: cancelTask(),
    args: { task_ref, reason: 'Too late.' },
    value: { ok: true, task_ref, status: 'unknown' },
    cards: [{ title: `Cancel ${task_ref}`, rawInput: 'Too late.' }, { title: `${task_ref}: unknown` }],
  },
  {
    tool: completeTask(),
    args: { summary: 'Seven.' },
    value: { ok: true },
    cards: [{ title: 'Complete the work', rawInput: 'Seven.' }, { title: 'Closed the work' }],
  },
  {
    tool: route(),
    args: { to: [{ type: 'name', value: 'Wes' }], reason: 'SQL.' },
    value: { ok: true, resolved: [{ type: 'bot', value: 'bot_2' }] },
    cards: [{ title: 'Route to Wes', rawInput: 'SQL.' }, { content: [] }],
  },
])('draws the cards of $tool.name, and no success for a failed call', ({ tool, args, value, cards }) => {
  const result = { content: [], isError: false, meta: tool.output.presentationMeta?.(args, value) }

  expect([tool.presentCall(args), tool.presentResult(args, result)]).toEqual(
    cards.map(card => ({ card: 'generic', ...card })),
  )
  expect(tool.presentResult(args, { content: [], isError: true })).toBeUndefined()
  expect(tool.presentCall({})).toBeUndefined()
})
