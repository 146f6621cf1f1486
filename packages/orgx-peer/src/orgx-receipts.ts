#!/usr/bin/env node
// The command `orgx-deepseek-harness-receipts`. It runs without DSH, so it reads the plain environment.
import { describeError, parseEndpoint } from '@workhitch/dsh-link'
import { Egress } from '@workhitch/dsh-link/net'
import { program } from 'commander'
import { Gateway } from './gateway.ts'
import { API_KEY, DEFAULT_BASE_URL } from './identity.ts'
import { deliverLeftovers, outboxFolder } from './leftovers.ts'

const options = program
  .name('orgx-deepseek-harness-receipts')
  .description(
    "Delivers the receipts that the official OrgX peer left in its outbox, with the environment's ORGX_API_KEY.",
  )
  .option('--close-reservations', 'also end, as blocked, the runs that began and have no receipt')
  .option('--allowed-ranges <ranges...>', 'addresses and CIDR ranges that the gateway may have besides public ones')
  .parse()
  .opts<{ closeReservations?: boolean; allowedRanges?: string[] }>()

const variable = (name: string): string | undefined => process.env[name]?.trim() || undefined

try {
  const baseUrl = parseEndpoint(variable('ORGX_BASE_URL') ?? DEFAULT_BASE_URL, 'ORGX_BASE_URL')
  const egress = new Egress({ endpoints: [baseUrl], allowedRanges: options.allowedRanges, variable })
  const gateway = new Gateway(baseUrl, egress, () => Promise.resolve(variable(API_KEY)))
  const folder = outboxFolder(variable, process.platform)
  const counts = { delivered: 0, kept: 0 }
  for await (const { file, fault } of deliverLeftovers(gateway, folder, options.closeReservations === true)) {
    counts[fault ? 'kept' : 'delivered']++
    if (fault) console.error('Kept %s: %s.', file, fault)
  }
  console.log('%s: %d delivered, %d kept.', folder, counts.delivered, counts.kept)
  process.exitCode = counts.kept > 0 ? 1 : 0
} catch (error) {
  program.error(`Could not deliver the receipts: ${describeError(error)}.`)
}
