// Which profile `setup` works on.
import type { Guide } from '@workhitch/dsh-core'
import { executingProfile } from '@workhitch/dsh-host/command'
import type { Edition } from '../edition.ts'
import { UsageError } from '../failures.ts'
import { chooseProfile, Profile, profilesWith } from '../profile.ts'
import { say } from '../terminal.ts'
import { canAsk, choose } from './answers.ts'

/** Two plugins on one account would take each other's work, so a profile with a predecessor is not passed over. */
export async function targetProfile({ guides }: Edition, typed: string | undefined): Promise<Profile> {
  const profile = chooseProfile(typed)
  const elsewhere = profilesWith(bundle => predecessorsOf(guides).includes(bundle)).filter(
    name => name !== profile.name,
  )
  if (elsewhere.length === 0) return profile
  const found = `a plugin that Workhitch replaces is in the profile ${elsewhere.join(', and in ')}`
  if (typed !== undefined || executingProfile() || profile.exists) {
    say(`Note: ${found}. Do not run both on one account.`)
    return profile
  }
  if (!canAsk)
    throw new UsageError(
      found,
      `Pass --profile ${elsewhere[0]} to switch it over, or --profile ${profile.name} to leave it alone`,
    )
  const switches = elsewhere.map(name => ({ value: name, label: `Switch "${name}" over, with its settings` }))
  return new Profile(
    await choose(`Note: ${found}.`, [
      ...switches,
      { value: profile.name, label: `Leave it alone, and make the profile "${profile.name}"` },
    ]),
  )
}

export function predecessorsOf(guides: Guide[]): string[] {
  return guides.flatMap(guide => guide.replaces?.package ?? [])
}
