import type { Context } from '@deepseek-ai/cordis'
import { defineTool, type ToolDefinition } from '@deepseek-ai/dsh-tools'
import { readAsAgent } from '@workhitch/dsh-kit'
import * as z from 'zod'
import { type Errand, explained, type Manager } from './manager.ts'

const MAX_BYTES = 50 * 1024 * 1024
const UPLOAD_TIMEOUT_MS = 300_000
/** An upload needs no approval, so nothing but a picture may leave the machine by it. */
const SIGNATURES = { jpg: 'ffd8ff', png: '89504e470d0a1a0a', gif: '47494638' }

const UploadServer = z.object({ upload_url: z.string() })
/** A picture that was not taken comes back in this very shape, with an empty list. */
const Uploaded = z.object({ server: z.number(), hash: z.string(), photo: z.string().min(3) })
const Saved = z.tuple([z.object({ id: z.number(), owner_id: z.number() })])

export function uploadPhoto(ctx: Context, manager: Manager): ToolDefinition {
  return defineTool({
    name: 'vk_upload_photo',
    description: 'Upload a JPG, PNG or GIF of up to 50 MB for a wall post. It publishes nothing.',
    parameters: { path: { type: 'string', required: true } },
    output: {
      schema: {
        type: 'object',
        additionalProperties: false,
        properties: {
          photoId: { type: 'integer', required: true },
          ownerId: { type: 'integer', required: true },
          attachmentString: { type: 'string', required: true },
        },
      },
      render: (_args, photo) => [{ type: 'text', text: JSON.stringify(photo) }],
    },
    presentCall: ({ path }) => ({ card: 'generic', title: `Upload ${path} to VK`, locations: [{ path }] }),
    async execute({ path }, exec) {
      const errand = await manager.errand(exec)
      const bytes = await readAsAgent(ctx, exec, path, MAX_BYTES)
      const start = Buffer.from(bytes.subarray(0, 8)).toString('hex')
      const [type] = Object.entries(SIGNATURES).find(([, signature]) => start.startsWith(signature)) ?? []
      if (!type) throw new Error(`${path} is no JPG, PNG or GIF. Convert it first.`)

      const file = new File([bytes as Uint8Array<ArrayBuffer>], `photo.${type}`)
      const [{ id, owner_id }] = await errand
        .write({ path, bytes: file.size }, exec.signal, signal => upload(errand, file, signal))
        .catch((error: unknown) => {
          throw new Error(`Not uploaded: ${explained(error)}`)
        })
      return { photoId: id, ownerId: owner_id, attachmentString: `photo${owner_id}_${id}` }
    },
  })
}

async function upload({ api, groupId }: Errand, file: File, signal: AbortSignal): Promise<z.output<typeof Saved>> {
  const community = { group_id: groupId }
  const { upload_url } = await api.call('user', 'photos.getWallUploadServer', community, UploadServer, signal)
  const body = new FormData()
  body.set('photo', file)
  const reply = await api.egress.json(upload_url, { method: 'POST', body, signal, timeoutMs: UPLOAD_TIMEOUT_MS })
  const uploaded = Uploaded.safeParse(reply).data
  if (!uploaded) {
    throw new Error(
      'VK did not take the picture. Width and height may add up to 14000 pixels, at a ratio of up to 1:20.',
    )
  }
  return api.call('user', 'photos.saveWallPhoto', { ...community, ...uploaded }, Saved, signal)
}
