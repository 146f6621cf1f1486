import { compose, installedGuides, withoutSecrets } from './composition.ts'
import { findWorker } from './core.ts'
import { findDsh } from './dsh.ts'
import type { Edition } from './edition.ts'
import { interruptibly, UsageError } from './failures.ts'
import { subjectOf, visit } from './inside/visit.ts'
import type { Profile } from './profile.ts'

/** Signs in to the server that the profile's own row names. */
export async function login(
  edition: Edition,
  profile: Profile,
  network: string,
  options: { port: number; open: boolean },
): Promise<void> {
  const guides = await installedGuides(profile.existing())
  const guide = guides.find(({ login: name }) => name === network.trim().toLowerCase())
  if (!guide) {
    const known = guides.flatMap(({ login: name }) => name ?? []).join(', ')
    throw new UsageError(
      `the profile "${profile.name}" has no sign-in for "${network}"`,
      known ? `It has: ${known}` : "Install that network's package",
    )
  }
  const dsh = findDsh(edition, profile, { isBesideWorker: Boolean(await findWorker(profile.stateFolder)) })
  await interruptibly(async signal => {
    const { rows } = await compose(dsh, profile, { signal, env: withoutSecrets(guides) })
    const order = { ...subjectOf(profile, rows, guides), id: guide.row, port: options.port, opensBrowser: options.open }
    await visit({ edition, dsh, profile }, 'login', order, {
      signal,
      isHeard: true,
      env: withoutSecrets(guides, ['one-time']),
    })
  })
}
