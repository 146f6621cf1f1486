// This row's part of `workhitch doctor`. The key is tried with the licence heartbeat: a presence heartbeat or a
// socket would change where the gateway sends its work.
import type { Exam, Work } from '@workhitch/dsh-core'
import { readCredential } from '@workhitch/dsh-host'
import { describeError } from '@workhitch/dsh-link'
import { HttpRefusal } from '@workhitch/dsh-link/net'
import { type Config, givenValues, isConfigured, workOf } from './config.ts'
import { gatewayOf } from './driver.ts'
import { Heartbeats } from './heartbeats.ts'
import { API_KEY } from './identity.ts'
import { asFatal } from './refusals.ts'
import { resolveSettings } from './settings.ts'

const KEY_REFUSALS = [401, 402, 403]

export function isOn({ ctx, config }: Exam<Config>): boolean {
  return isConfigured(ctx, givenValues(ctx, config))
}

export function work({ ctx, config }: Exam<Config>): Work {
  return workOf(config, givenValues(ctx, config))
}

export async function check(exam: Exam<Config>): Promise<void> {
  const { ctx, id, config, addSecret, others } = exam
  const settings = resolveSettings(ctx, id, givenValues(ctx, config))
  const key = await readCredential(ctx, API_KEY)
  if (key) addSecret(key)
  const gateway = gatewayOf(ctx, settings, async () => key)
  await exam.check('gateway', 'Check ORGX_BASE_URL and the network', async () => {
    try {
      await new Heartbeats(gateway, settings).sendLicence()
      return `${settings.baseUrl.host} accepts the key`
    } catch (error) {
      if (!(error instanceof HttpRefusal) || KEY_REFUSALS.includes(error.status)) throw asFatal(error) ?? error
      return {
        warning: `the key is untried: ${describeError(error)}`,
        remedy: 'Check ORGX_BASE_URL, or start the worker to try it',
      }
    }
  })
  await exam.check('tools', 'Add @workhitch/dsh-orgx-mcp to the profile', async () => {
    const mcp = others.find(row => row.id === 'orgx-mcp')
    if (!mcp) throw new Error("the profile has none of OrgX's MCP tools")
    return (await mcp.isOn())
      ? 'from the row "orgx-mcp"'
      : { warning: 'no work is taken until somebody has signed in', remedy: 'Run "workhitch login orgx"' }
  })
}
