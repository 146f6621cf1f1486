import { defineTool, type ToolDefinition } from '@deepseek-ai/dsh-tools'
import * as z from 'zod'
import { extendRouting, MAX_RESPONDERS, type Routing } from '../routing.ts'
import type { Shelf } from '../shelf.ts'
import { check, OK, rendered, REQUIRED_TEXT, type ServerCalls } from './server-calls.ts'

const Name = z.string().nullish()
const Resolution = z.discriminatedUnion('ok', [
  z.object({ ok: z.literal(true), resolved: z.array(z.object({ value: z.string().min(1), bot_name: Name })).min(1) }),
  z.object({
    ok: z.literal(false),
    error: z.string(),
    message: Name,
    candidates: z.array(z.object({ bot_uuid: z.string(), bot_name: Name })).nullish(),
  }),
])

export function route(server: ServerCalls, routings: Shelf<Routing>): ToolDefinition {
  const selector = { type: { ...REQUIRED_TEXT, enum: ['name', 'bot'] }, value: REQUIRED_TEXT } as const
  const responder = { type: REQUIRED_TEXT, value: REQUIRED_TEXT, bot_name: { type: 'string' } } as const
  return defineTool({
    name: 'bcs_route',
    description:
      'Choose which Bots of this group answer next. They receive your reply when this turn ends, so put all that they need in it.',
    parameters: {
      to: {
        type: 'array',
        required: true,
        description: `1 to ${MAX_RESPONDERS} Bots, each by its exact name or by its id ("bot").`,
        items: { type: 'object', additionalProperties: false, properties: selector },
      },
      reason: { ...REQUIRED_TEXT, description: 'Why they are needed, in a few words.' },
    },
    output: {
      schema: {
        type: 'object',
        additionalProperties: false,
        properties: {
          ok: OK,
          resolved: {
            type: 'array',
            required: true,
            items: { type: 'object', additionalProperties: false, properties: responder },
          },
        },
      },
      render: (_args, value) =>
        rendered(value, 'Now write the reply that they will receive. Do not mention this call.'),
    },
    presentCall: ({ to, reason }) => ({
      card: 'generic',
      title: `Route to ${to.map(target => target.value).join(', ')}`,
      rawInput: reason,
    }),
    presentResult: (_args, { isError }) => (isError ? undefined : { card: 'generic', content: [] }),
    async execute({ to, reason }, exec) {
      check(to.length > 0 && to.length <= MAX_RESPONDERS, `"to" takes 1 to ${MAX_RESPONDERS} Bots`)
      check(reason.trim() !== '', '"reason" must not be blank')
      const run = server.runOf(exec)
      const selectors = to.map(({ type, value }) => ({ type, value: value.trim() }))
      const params = { group_id: run.data.group ?? run.conversation, session_id: run.conversation, selectors }
      const reply = await server.request(exec, 'route.resolve', params, Resolution)
      if (!reply.ok) {
        const candidates = JSON.stringify(reply.candidates ?? [])
        throw new Error(`${reply.error}: ${reply.message ?? 'no Bot was chosen'}. Candidates: ${candidates}`)
      }
      const botIds = reply.resolved.map(bot => bot.value)
      routings.set(run.id, extendRouting(routings.get(run.id), botIds, server.mask(reason)))
      const resolved = reply.resolved.map(({ value, bot_name }) => ({
        type: 'bot',
        value,
        ...(bot_name && { bot_name }),
      }))
      return { ok: true, resolved } as const
    },
  })
}
