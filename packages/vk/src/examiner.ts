// The checks of `workhitch doctor`. None of them reads an event or writes to VK.
import type { Exam, Work } from '@workhitch/dsh-core'
import * as z from 'zod'
import { Api } from './api.ts'
import { describeRow, isConfigured, type Row } from './config.ts'
import { LONG_POLL_REMEDY, longPollServer } from './long-poll.ts'
import { nobodyAllowed } from './settings.ts'

const Rights = z.object({ permissions: z.array(z.object({ name: z.string() })) })

const rowOf = ({ ctx, id, config }: Exam): Row => describeRow(ctx, id, config)

export function isOn(exam: Exam): Promise<boolean> {
  return isConfigured(exam.ctx, rowOf(exam))
}

export function work(exam: Exam): Work {
  return { settings: rowOf(exam).given }
}

export async function check(exam: Exam): Promise<void> {
  const row = rowOf(exam)
  const api = new Api(exam.ctx, row, exam.addSecret)
  await exam.check('community', `Give ${row.variables.community} the rights messages and manage`, async () => {
    const { name } = await api.community()
    const { permissions } = await api.call('community', 'groups.getTokenPermissions', {}, Rights)
    if (!permissions.some(right => right.name === 'messages')) throw new Error('the token may not send messages')
    return `the token is that of "${name}"`
  })
  await exam.check('Long Poll', LONG_POLL_REMEDY, async () => {
    await longPollServer(api, (await api.community()).id)
    return 'VK gives out a key'
  })
  await exam.check('senders', '', () => {
    const note = nobodyAllowed(row)
    return note ? { warning: note.cause, remedy: note.remedy } : `${row.given.allowFrom.join(', ')} may start a run`
  })
  await exam.check('user token', 'Check the connection', async () => {
    if (!(await api.token('user').catch(() => ''))) return 'there is none, so the agent cannot post or ban'
    await api.call('user', 'groups.getById', { group_id: (await api.community()).id }, z.unknown())
    return 'VK accepts it'
  })
}
