// This row's part of `workhitch doctor`. Its session opens no stream, so the server pushes no task to it.
import type { Exam, Work } from '@workhitch/dsh-core'
import { type Config, describeRow } from './config.ts'
import { CHECK_THE_SERVER, clientFor, withRemedy } from './server.ts'
import { resolveSettings } from './settings.ts'

export function isOn({ ctx, config, id }: Exam<Config>): boolean {
  return describeRow(ctx, config, id).isConfigured
}

export function work({ config }: Exam<Config>): Work {
  return { settings: config }
}

export async function check(exam: Exam<Config>): Promise<void> {
  const { ctx, config, id, addSecret } = exam
  const settings = await resolveSettings(ctx, describeRow(ctx, config, id))
  for (const secret of settings.secrets) addSecret(secret)
  await exam.check('workspace', CHECK_THE_SERVER, async () => {
    const client = clientFor(ctx, settings, async () => {})
    try {
      await client.connect()
      return `${settings.url.host} accepts the token`
    } catch (error) {
      throw withRemedy(error)
    } finally {
      await client.close()
    }
  })
}
