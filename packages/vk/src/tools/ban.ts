import { setTimeout as sleep } from 'node:timers/promises'
import type { Context } from '@deepseek-ai/cordis'
import { defineTool, type ToolDefinition } from '@deepseek-ai/dsh-tools'
import { startJob } from '@workhitch/dsh-kit'
import * as z from 'zod'
import { VkRefusal } from '../api.ts'
import { type Errand, explained, fateOf, type Manager } from './manager.ts'

const MAX_IDS = 500
const MAX_DAYS = 365
/** In the order of VK's codes. */
const REASONS = ['other', 'spam', 'abuse', 'profanity', 'off-topic'] as const
const STATUSES = ['banned', 'refused', 'unknown', 'skipped'] as const
const TOO_MANY_CALLS = 6
const MAX_ATTEMPTS = 3
/** Flood control, a captcha and the like: every further call would meet the same. */
const HALTING_CODES = [TOO_MANY_CALLS, 7, 9, 14, 17, 24, 29]

type Terms = Record<string, string | number | undefined>
type Result = { id: number; status: (typeof STATUSES)[number]; error?: string }

export function ban(ctx: Context, manager: Manager): ToolDefinition {
  const result = {
    id: { type: 'integer', required: true },
    status: { type: 'string', enum: STATUSES, required: true },
    error: { type: 'string' },
  } as const
  return defineTool({
    name: 'vk_ban',
    description: 'Ban users from the community, about three a second. Each id gets a status of its own.',
    parameters: {
      ids: {
        type: 'array',
        required: true,
        items: { type: 'integer' },
        description: "User ids; a community's is negative.",
      },
      reason: { type: 'string', enum: REASONS },
      days: { type: 'integer', description: `1 to ${MAX_DAYS}. Left out, the ban has no end.` },
      comment: { type: 'string', description: 'Only managers see it.' },
      run_in_background: { type: 'boolean', description: 'Return a job id at once. For long lists.' },
    },
    output: {
      schema: {
        type: 'object',
        additionalProperties: false,
        properties: {
          results: { type: 'array', items: { type: 'object', additionalProperties: false, properties: result } },
          jobId: { type: 'string' },
        },
      },
      render: (_args, value) => [{ type: 'text', text: JSON.stringify(value) }],
    },
    presentCall: ({ ids }) => ({ card: 'generic', title: `Ban ${ids.length} from the VK community`, rawInput: ids }),
    async execute(args, exec) {
      const { reason = 'other', days, comment } = ctx.workhitch.redact(args)
      const ids = [...new Set(args.ids)]
      // Without a target, VK would be left to guess.
      if (ids.length === 0 || ids.length > MAX_IDS || ids.includes(0))
        throw new Error(`Give 1 to ${MAX_IDS} ids, none of them 0.`)
      if (days !== undefined && (days < 1 || days > MAX_DAYS)) throw new Error(`days must be 1 to ${MAX_DAYS}.`)
      const errand = await manager.errand(exec)
      const label = `${ids.length} from VK community ${errand.groupId}, ${days ? `for ${days} days` : 'for ever'}`
      await ctx.workhitchTaskTools.requireApproval(exec, `It bans ${label}.`)

      // A minute less, since VK refuses more than a year by its own clock.
      const end_date = days && Math.floor(Date.now() / 1000) + days * 86_400 - 60
      const terms = { group_id: errand.groupId, reason: REASONS.indexOf(reason), end_date, comment }
      if (!args.run_in_background) return { results: await banAll(errand, ids, terms, exec.signal) }
      const work = async (signal: AbortSignal): Promise<string> =>
        JSON.stringify({ results: await banAll(errand, ids, terms, signal) })
      return { jobId: startJob(ctx, { kind: 'vk_ban', label: `Ban ${label}`, owner: exec.agent, work }) }
    },
  })
}

/** Never rejects: whatever stops it, the caller learns who has been banned. */
async function banAll(errand: Errand, ids: number[], terms: Terms, signal: AbortSignal): Promise<Result[]> {
  const results: Result[] = []
  for (const id of ids) {
    try {
      await banOne(errand, { ...terms, owner_id: id }, signal)
      results.push({ id, status: 'banned' })
    } catch (error) {
      results.push({ id, status: fateOf(error), error: explained(error) })
      if (!(error instanceof VkRefusal) || error.fatal || HALTING_CODES.includes(error.code)) break
    }
  }
  return ids.map((id, index) => results[index] ?? { id, status: 'skipped' })
}

/** The manager's other programs spend the same three calls a second. */
async function banOne({ api, write }: Errand, params: Terms, signal: AbortSignal): Promise<unknown> {
  for (let attempts = 1; ; attempts++) {
    try {
      return await write(params, signal, writing => api.call('user', 'groups.ban', params, z.literal(1), writing))
    } catch (error) {
      if (!(error instanceof VkRefusal) || error.code !== TOO_MANY_CALLS || attempts === MAX_ATTEMPTS) throw error
      await sleep(1000)
    }
  }
}
