import { realpathSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { resolve } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { launchVariable } from '@workhitch/dsh-host'
import { LinkError, parseEndpoint } from '@workhitch/dsh-link'
import { durationMs, list, parseRow, text } from '@workhitch/dsh-link/settings'
import * as z from 'zod'
import { type Config, VARIABLES } from './config.ts'
import { DEFAULT_BASE_URL } from './identity.ts'

const ACKNOWLEDGEMENT = 'ORGX_DEEPSEEK_HOST_ACCESS_ACK'
const MANAGED_RUNNER_VARIABLES = ['ORGX_RUNNER_INSTANCE_ID', 'ORGX_ACTIVATION_ATTEMPT_ID', 'ORGX_RUNNER_ROLE']
const REQUIRED = ['workspaceId', 'installationId', 'workspaceRoot'] as const
const MAX_INSTALLATION_ID_LENGTH = 160

/** Not strict, since the core reads further keys of the row. */
export const schema = z.object({
  baseUrl: z.string().default(DEFAULT_BASE_URL),
  workspaceId: text,
  installationId: text,
  workspaceRoot: text,
  hostAccessAck: z.boolean().optional(),
  checkBalance: z.boolean().default(true),
  presenceIntervalMs: durationMs.default(15_000),
  allowedRanges: list.default([]),
  provider: z.string().optional(),
})

export type Settings = Omit<z.output<typeof schema>, 'baseUrl'> & { baseUrl: URL }

export function resolveSettings(ctx: Context, row: string, given: Config): Settings {
  const managed = MANAGED_RUNNER_VARIABLES.filter(name => launchVariable(ctx, name)).join(', ')
  if (managed) throw refusal(`this peer is no managed runner, and cannot honour ${managed}`, `Unset ${managed}`)
  const missing = REQUIRED.flatMap(key => (given[key] === undefined ? VARIABLES[key] : [])).join(', ')
  if (missing) throw refusal(`there is no value for ${missing}`, `Set ${missing}, and restart DSH`)
  if (given.hostAccessAck !== true && launchVariable(ctx, ACKNOWLEDGEMENT) !== '1') {
    throw refusal(
      'OrgX tasks run on this machine as this user, and can read its files and use the network',
      `If you accept that, set ${ACKNOWLEDGEMENT}=1 and restart DSH`,
    )
  }
  const values = parseRow(schema, given, row)
  if (values.installationId.length > MAX_INSTALLATION_ID_LENGTH) {
    const cause = `${VARIABLES.installationId} is longer than ${MAX_INSTALLATION_ID_LENGTH} characters`
    throw refusal(cause, 'Set it to the installation_id that came with the key')
  }
  const baseUrl = parseEndpoint(values.baseUrl, VARIABLES.baseUrl)
  return { ...values, baseUrl, workspaceRoot: existingRoot(values.workspaceRoot) }
}

function existingRoot(typed: string): string {
  const root = resolve(typed.replace(/^~(?=$|[\\/])/, homedir()))
  if (statSync(root, { throwIfNoEntry: false })?.isDirectory()) return realpathSync.native(root)
  throw refusal(`${root} is not an existing folder`, `Set ${VARIABLES.workspaceRoot} to the absolute path of one`)
}

function refusal(cause: string, remedy: string): LinkError {
  return new LinkError(cause, { remedy, fatal: true })
}
