import { realpathSync } from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { givenValues } from '../src/config.ts'
import { outboxFolder } from '../src/leftovers.ts'
import { resolveSettings } from '../src/settings.ts'

const COMPLETE = {
  ORGX_BASE_URL: 'http://127.0.0.1:1',
  ORGX_WORKSPACE_ID: 'workspace',
  ORGX_INSTALLATION_ID: 'install.a',
  ORGX_WORKSPACE_ROOT: tmpdir(),
  ORGX_DEEPSEEK_HOST_ACCESS_ACK: '1',
}

function settingsWith(changes, row = {}) {
  const variables = { ...COMPLETE, ...changes }
  const ctx = { reflect: { get: () => ({ getFrom: name => variables[name] && { value: variables[name] } }) } }
  return resolveSettings(ctx, 'orgx-peer', givenValues(ctx, row))
}

it('reads values as people type them, the row before the environment', () => {
  const typed = {
    ORGX_BASE_URL: ' HTTP://127.0.0.1:1/orgx//\r',
    ORGX_WORKSPACE_ROOT: `${tmpdir()}/ `,
    ORGX_RUNNER_ROLE: ' ',
  }

  const settings = settingsWith(typed, { installationId: 2049, workspaceId: ' ' })

  expect(settings.baseUrl.href).toBe('http://127.0.0.1:1/orgx/')
  expect(settings).toMatchObject({
    installationId: '2049',
    workspaceId: 'workspace',
    workspaceRoot: realpathSync(tmpdir()),
  })
  expect(settings.presenceIntervalMs).toBe(15_000)
})

it.for([
  ['ORGX_DEEPSEEK_HOST_ACCESS_ACK', undefined],
  ['ORGX_DEEPSEEK_HOST_ACCESS_ACK', 'true'],
  ['ORGX_RUNNER_INSTANCE_ID', 'runner-1'],
  ['ORGX_ACTIVATION_ATTEMPT_ID', 'attempt-1'],
  ['ORGX_RUNNER_ROLE', 'canonical'],
  ['ORGX_WORKSPACE_ID', undefined],
  ['ORGX_INSTALLATION_ID', 'x'.repeat(161)],
  ['ORGX_WORKSPACE_ROOT', join(tmpdir(), 'no-such-folder')],
  ['ORGX_BASE_URL', 'ftp://127.0.0.1'],
])('refuses %s = %s by name', ([name, value]) => {
  expect(() => settingsWith({ [name]: value })).toThrow(
    expect.toSatisfy(({ fatal, message, remedy }) => fatal && `${message} ${remedy}`.includes(name)),
  )
})

it.for([
  ['linux', {}, join(homedir(), '.local/state/orgx/deepseek-harness/receipt-outbox')],
  ['darwin', {}, join(homedir(), 'Library/Application Support/OrgX/deepseek-harness/receipt-outbox')],
  ['darwin', { XDG_STATE_HOME: '/state' }, '/state/deepseek-harness/receipt-outbox'],
  ['win32', { LOCALAPPDATA: '/local' }, '/local/OrgX/deepseek-harness/receipt-outbox'],
  ['linux', { XDG_STATE_HOME: '/state', ORGX_RECEIPT_OUTBOX_PATH: '/outbox' }, '/outbox'],
])('finds the official outbox on %s with %j', ([platform, variables, folder]) => {
  expect(outboxFolder(name => variables[name], platform)).toBe(folder)
})
