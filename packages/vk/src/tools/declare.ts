import type { Context } from '@deepseek-ai/cordis'
import type {} from '@workhitch/dsh-task-tools'
import type { Row } from '../config.ts'
import { ban } from './ban.ts'
import { Manager } from './manager.ts'
import { uploadPhoto } from './upload-photo.ts'
import { wallPost } from './wall-post.ts'

const GUIDANCE = `The vk_* tools act in public for a VK community. Post and ban only when asked to; a person approves each such call.
To post a picture, upload it with vk_upload_photo and give its attachmentString to vk_wall_post.`

export function declareTools(ctx: Context, row: Row): void {
  const manager = new Manager(ctx, row)
  const tools = [wallPost(ctx, manager), uploadPhoto(ctx, manager), ban(ctx, manager)]
  ctx.effect(() => () => manager.close())
  ctx.effect(() =>
    ctx.workhitchTaskTools.declare({ network: row.id, roles: 'any', local: true, tools, guidance: GUIDANCE }),
  )
}
