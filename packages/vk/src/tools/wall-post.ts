import { hash } from 'node:crypto'
import type { Context } from '@deepseek-ai/cordis'
import { defineTool, type ToolDefinition } from '@deepseek-ai/dsh-tools'
import * as z from 'zod'
import { explained, fateOf, type Manager } from './manager.ts'

const ATTACHMENT = /^([a-z_]+-?\d+_\d+(_\w+)?|https?:\/\/[^\s,]+)$/
const Posted = z.object({ post_id: z.number() })
const Card = z.object({ url: z.string(), text: z.string() })

export function wallPost(ctx: Context, manager: Manager): ToolDefinition {
  return defineTool({
    name: 'vk_wall_post',
    description:
      "Publish a post on the community's wall, in its name. The same call within an hour makes no second post.",
    parameters: {
      message: { type: 'string', description: 'Plain text.' },
      attachments: { type: 'array', items: { type: 'string' }, description: 'Such as photo-12_34, or one link.' },
      guid: { type: 'string', description: 'Leave it out, unless the same content is to be posted once more.' },
    },
    output: {
      schema: {
        type: 'object',
        additionalProperties: false,
        properties: {
          postId: { type: 'integer', required: true },
          ownerId: { type: 'integer', required: true },
          attachmentString: { type: 'string', required: true },
        },
      },
      render: (_args, post) => [{ type: 'text', text: `Posted at ${urlOf(post)}\n${JSON.stringify(post)}` }],
      presentationMeta: ({ message = '' }, post) => ({ url: urlOf(post), text: message }),
    },
    presentCall: ({ message }) => ({ card: 'generic', title: 'Post on the VK wall', rawInput: message }),
    presentResult(_args, { meta }) {
      const card = Card.safeParse(meta).data
      return card && { card: 'generic', title: `Posted ${card.url}`, content: [{ type: 'text', text: card.text }] }
    },
    async execute(args, exec) {
      const { message = '', attachments = [], guid: given } = ctx.workhitch.redact(args)
      if (!message.trim() && attachments.length === 0) throw new Error('A post needs a message or attachments.')
      const odd = attachments.find(attachment => !ATTACHMENT.test(attachment))
      if (odd !== undefined) throw new Error(`"${odd}" is no attachment. Upload a file with vk_upload_photo first.`)
      const { api, groupId, write } = await manager.errand(exec)
      await ctx.workhitchTaskTools.requireApproval(exec, `It publishes a post on the wall of VK community ${groupId}.`)

      const content = { owner_id: -groupId, from_group: 1, message, attachments: attachments.join(',') || undefined }
      const params = { ...content, guid: given?.trim() || hash('sha256', JSON.stringify(content)).slice(0, 32) }
      try {
        const { post_id } = await write(params, exec.signal, signal =>
          api.call('user', 'wall.post', params, Posted, signal),
        )
        return { postId: post_id, ownerId: -groupId, attachmentString: `wall${-groupId}_${post_id}` }
      } catch (error) {
        if (fateOf(error) !== 'unknown') throw new Error(`Not posted: ${explained(error)}`)
        throw new Error(
          `It is not known whether VK posted it: ${explained(error)}. Within an hour, the same call is safe.`,
        )
      }
    },
  })
}

function urlOf({ attachmentString }: { attachmentString: string }): string {
  return `https://vk.ru/${attachmentString}`
}
