// What makes this the same Bot on every start, in DSH's credentials and in the official plugin's format.
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import {
  currentProfile,
  isCredentialWritable,
  onCredentialChange,
  readCredential,
  writeCredential,
} from '@workhitch/dsh-host'
import { LinkError } from '@workhitch/dsh-link'
import * as z from 'zod'
import { parseJson } from './json.ts'
import type { Settings } from './settings.ts'

export const filled = z.string().regex(/\S/)

const sessionSchema = z.object({
  version: z.literal(1),
  endpoint: filled,
  botUuid: filled,
  botToken: filled,
  botName: filled,
  registration: z
    .object({
      providerId: filled,
      providerBotRef: filled,
      mode: z.literal('plugin'),
      authMode: z.literal('static_bearer'),
    })
    .optional(),
})

export type BotSession = z.output<typeof sessionSchema>

/** Credentials beside the Bot Session, named `<botSessionRef>_<note>`. Neither holds a secret. */
type Note = 'REGISTRATION' | 'DESCRIPTOR'

export const CREDENTIALS = "DSH's credentials (.credentials.yaml in the DSH home)"

export class BotStore {
  readonly #ctx: Context
  readonly #sessionRef: string
  readonly #tokenRef: string
  /** The server issues a token once. One that DSH refuses to store, as it does while it stops, waits here. */
  readonly #rescueFile: string
  #unsaved: BotSession | undefined
  #writing: string | undefined

  constructor(ctx: Context, settings: Settings) {
    this.#ctx = ctx
    this.#sessionRef = settings.botSessionRef
    this.#tokenRef = settings.onboardingTokenRef
    this.#rescueFile = join(currentProfile(ctx).home, 'workhitch', `${this.#sessionRef}.unsaved.json`)
  }

  /** Calls back when somebody else changes a credential that decides whether this Bot can connect. */
  onChange(listener: () => void): () => void {
    const watched = [this.#sessionRef, this.#tokenRef, this.nameOf('REGISTRATION')]
    return onCredentialChange(this.#ctx, name => {
      if (watched.includes(name) && name !== this.#writing) listener()
    })
  }

  async loadSession(): Promise<BotSession | undefined> {
    const text = await readCredential(this.#ctx, this.#sessionRef)
    const stored = text === undefined ? undefined : parseJson(sessionSchema, text)
    if (text !== undefined && !stored) {
      throw new LinkError(`the credential ${this.#sessionRef} is not a Bot Session`, {
        remedy: `restore its JSON text, or ${await this.howToStartAnew(false)}`,
        fatal: true,
      })
    }
    const rescued = this.#unsaved ?? parseJson(sessionSchema, await readFile(this.#rescueFile, 'utf8').catch(() => ''))
    if (!rescued || (stored && stored.botUuid !== rescued.botUuid)) return stored
    await this.saveSession(rescued)
    return rescued
  }

  /** If this throws, the session is still kept, and the next load tries again. */
  async saveSession(session: BotSession): Promise<void> {
    const text = JSON.stringify(session)
    this.#unsaved = session
    try {
      await this.#write(this.#sessionRef, text)
    } catch (error) {
      await this.#rescue(text).catch(() => {})
      throw error
    }
    this.#unsaved = undefined
    await rm(this.#rescueFile, { force: true })
  }

  /** Throws unless a new Bot could be kept. */
  async checkWritable(): Promise<void> {
    if (!(await isCredentialWritable(this.#ctx, this.#sessionRef))) throw shadowed(this.#sessionRef)
    try {
      await this.#rescue('')
      await rm(this.#rescueFile)
    } catch (cause) {
      throw unwritable(this.#sessionRef, cause)
    }
  }

  onboardingToken(): Promise<string | undefined> {
    return readCredential(this.#ctx, this.#tokenRef)
  }

  nameOf(note: Note): string {
    return `${this.#sessionRef}_${note}`
  }

  readNote(note: Note): Promise<string | undefined> {
    return readCredential(this.#ctx, this.nameOf(note))
  }

  writeNote(note: Note, text: string): Promise<void> {
    return this.#write(this.nameOf(note), text)
  }

  /** The launch environment hides the stored value, so the way to a new token depends on where the old one is. */
  async howToSetToken(): Promise<string> {
    return (await isCredentialWritable(this.#ctx, this.#tokenRef))
      ? `put a new onboarding token from BCN into ${CREDENTIALS} as ${this.#tokenRef}`
      : `restart DSH with a new onboarding token from BCN in ${this.#tokenRef}`
  }

  async howToStartAnew(providerScoped: boolean): Promise<string> {
    const names = providerScoped ? `${this.#sessionRef} and ${this.nameOf('REGISTRATION')}` : this.#sessionRef
    const place = (await isCredentialWritable(this.#ctx, this.#sessionRef)) ? CREDENTIALS : 'the launch environment'
    return `to register a new Bot, remove ${names} from ${place} and ${await this.howToSetToken()}`
  }

  async #write(name: string, text: string): Promise<void> {
    if (!(await isCredentialWritable(this.#ctx, name))) throw shadowed(name)
    this.#writing = name
    try {
      await writeCredential(this.#ctx, name, text)
    } catch (cause) {
      throw unwritable(name, cause)
    } finally {
      this.#writing = undefined
    }
  }

  async #rescue(text: string): Promise<void> {
    await mkdir(dirname(this.#rescueFile), { recursive: true, mode: 0o700 })
    await writeFile(this.#rescueFile, text, { mode: 0o600, flush: true })
  }
}

function shadowed(name: string): LinkError {
  return new LinkError(`${name} cannot be saved, because the launch environment sets it`, {
    remedy: `restart DSH without the variable ${name}`,
    fatal: true,
  })
}

function unwritable(name: string, cause: unknown): LinkError {
  return new LinkError(`${name} cannot be saved`, {
    cause,
    remedy: 'make the DSH home and its .credentials.yaml writable and valid, and check the free disk space',
  })
}
