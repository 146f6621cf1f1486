#!/usr/bin/env node
// The command `orgx-deepseek-harness-login`.
import { runBareProfile } from '@workhitch/dsh-host/command'
import { InvalidArgumentError, program } from 'commander'
import type { LoginConfig } from './orgx-login-row.ts'

function parsePort(typed: string): number {
  if (/^\d+$/.test(typed) && Number(typed) <= 65_535) return Number(typed)
  throw new InvalidArgumentError('A port is a number up to 65535.')
}

const options = program
  .name('orgx-deepseek-harness-login')
  .description("Signs in to OrgX's MCP server, for every profile of this DSH home.")
  .option('--url <url>', "the MCP endpoint (default: ORGX_MCP_URL, or else OrgX's hosted one)")
  .option('--port <port>', 'the loopback port to which the browser returns (default: any free one)', parsePort)
  .option('--no-open', 'only print the address of the sign-in page')
  .parse()
  .opts<{ url?: string; port?: number; open: boolean }>()

const config: LoginConfig = { config: { url: options.url }, port: options.port ?? 0, opensBrowser: options.open }
const row = { id: 'orgx-login', name: new URL('orgx-login-row.js', import.meta.url).href, config }
process.exitCode = await runBareProfile({ binVariable: 'ORGX_DEEPSEEK_HARNESS_BIN', patch: [{ insert: [row] }] })
