import { join } from 'node:path'
import type { Profile } from '@workhitch/dsh-host'

/** Where a profile's journal and control tickets are. */
export function stateFolder({ home, name }: Profile): string {
  return join(home, 'workhitch', name)
}
