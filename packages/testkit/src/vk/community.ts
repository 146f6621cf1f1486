// What a manager's token can change: the wall, its photos, and the list of banned users.
import { hash } from 'node:crypto'
import * as z from 'zod'
import type { HttpCall } from '../server/stand-in.ts'
import { checked, integer, type Method, VkError } from './methods.ts'

/** The user whose token the stand-in issues. */
const MANAGER = 7
const YEAR_SECONDS = 365 * 86_400

const Post = z.object({
  owner_id: integer,
  from_group: z.enum(['0', '1']).default('0'),
  message: z.string().optional(),
  attachments: z.string().optional(),
  guid: z.string().optional(),
})
const Group = z.object({ group_id: integer })
const Photo = Group.extend({ photo: z.string(), server: integer, hash: z.string() })
const Ban = Group.extend({
  owner_id: integer,
  reason: integer.pipe(z.number().min(0).max(4)).default(0),
  end_date: integer.refine(at => at > Date.now() / 1000 && at <= Date.now() / 1000 + YEAR_SECONDS).optional(),
  comment: z.string().optional(),
})

export class Community {
  readonly id = 4200
  readonly name = 'Heron Club'
  /** A post's id is its place here, from 1. */
  readonly posts: z.output<typeof Post>[] = []
  /** Saved photos, numbered in the same way. */
  readonly photos: Buffer[] = []
  readonly bans: z.output<typeof Ban>[] = []
  /** The upload server answers as it does for a picture of the wrong size. */
  refusesPhotos = false
  readonly methods: Record<string, Method>
  readonly #uploads = new Map<string, Buffer>()

  constructor(uploadUrl: () => string) {
    const asManager = <Params>(schema: z.ZodType<Params>, run: (params: Params) => unknown): Method => ({
      tokens: ['user'],
      run: params => run(checked(schema, params)),
    })
    const own = ({ group_id }: z.output<typeof Group>): boolean => group_id === this.id
    this.methods = {
      'wall.post': asManager(Post, post => this.#post(post)),
      'photos.getWallUploadServer': asManager(Group.refine(own), () => ({ upload_url: uploadUrl(), user_id: MANAGER })),
      'photos.saveWallPhoto': asManager(Photo.refine(own), photo => this.#save(photo)),
      'groups.ban': asManager(Ban.refine(own), ban => this.#ban(ban)),
    }
  }

  async upload({ headers, body }: HttpCall): Promise<object> {
    if (headers.authorization) return { error: 'no token may be sent here' }
    const type = { 'content-type': headers['content-type'] ?? '' }
    const file = (await new Response(new Uint8Array(body), { headers: type }).formData()).get('photo')
    const isPicture = file instanceof File && /\.(jpg|png|gif)$/.test(file.name) && !this.refusesPhotos
    const photo = JSON.stringify(isPicture ? [{ photo: `upload "${this.#uploads.size}"` }] : [])
    if (isPicture) this.#uploads.set(photo, Buffer.from(await file.arrayBuffer()))
    return { server: 1, photo, hash: hash('sha1', photo) }
  }

  #post(post: z.output<typeof Post>): object {
    if (post.owner_id !== -this.id) throw new VkError(214, 'Access to adding post denied')
    if (!post.message && !post.attachments) throw new VkError(100, 'Invalid parameter: the post is empty')
    const earlier = this.posts.findIndex(({ guid }) => guid !== undefined && guid === post.guid)
    return { post_id: earlier < 0 ? this.posts.push(post) : earlier + 1 }
  }

  #save({ photo, hash: signature }: z.output<typeof Photo>): object[] {
    const bytes = this.#uploads.get(photo)
    if (!bytes || signature !== hash('sha1', photo)) throw new VkError(121, 'Invalid hash')
    return [{ id: this.photos.push(bytes), owner_id: MANAGER }]
  }

  #ban(ban: z.output<typeof Ban>): 1 {
    if (ban.owner_id === MANAGER) throw new VkError(15, 'Access denied: cannot ban a manager')
    this.bans.push(ban)
    return 1
  }
}
