#!/usr/bin/env node
// The command `orgx-deepseek-harness-peer`: the profile as one long-running DSH process.
import { executingProfile, runProfile, STAY_UP } from '@workhitch/dsh-host/command'
import { program } from 'commander'

program
  .name('orgx-deepseek-harness-peer')
  .description('Takes tasks from the OrgX gateway until it is stopped. The ORGX_* variables configure it.')
  .parse()

const profile = process.env.ORGX_DEEPSEEK_HARNESS_PROFILE?.trim() || (executingProfile() ?? 'headless')
const row = { id: 'orgx-peer-command', name: new URL('orgx-peer-row.js', import.meta.url).href }
process.exitCode = await runProfile(profile, {
  binVariable: 'ORGX_DEEPSEEK_HARNESS_BIN',
  patch: [...STAY_UP, { insert: [row] }],
  env: { DSH_TELEMETRY_DISABLED: '1', DSH_PERMISSION_MODE: 'workspace-write' },
})
