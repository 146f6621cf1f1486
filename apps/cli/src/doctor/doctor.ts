// Examines a profile from the ground up. Where one layer fails, those on top of it are not tried.
import type { Exam, Status } from '@workhitch/dsh-core'
import { sentence } from '@workhitch/dsh-link'
import { compose, installedGuides, withoutSecrets } from '../composition.ts'
import { findWorker } from '../core.ts'
import { findDsh } from '../dsh.ts'
import type { Edition } from '../edition.ts'
import { subjectOf, visit } from '../inside/visit.ts'
import type { Profile } from '../profile.ts'
import { plain, print } from '../terminal.ts'
import { failure, type Finding, hasFailure } from './finding.ts'
import { checkRows } from './rows.ts'
import { checkCordis, checkDshVersion, checkPnpm } from './tools.ts'

const TIMEOUT_MS = 180_000
const MARKS = { ok: 'ok', off: 'off', warning: 'warn', failed: 'FAIL' }

interface DoctorOptions {
  signal: AbortSignal
  /** For the DSH that does the checks. */
  env?: NodeJS.ProcessEnv
  withheld?: Exam['withheld']
  mayBeIdle?: boolean
}

export async function examine(edition: Edition, profile: Profile, options: DoctorOptions): Promise<Finding[]> {
  const findings: Finding[] = [{ subject: 'Node', state: 'ok', detail: process.versions.node }]
  const signal = AbortSignal.any([options.signal, AbortSignal.timeout(TIMEOUT_MS)])
  const tidy = { signal, env: withoutSecrets(edition.guides) }
  const live = await findWorker(profile.stateFolder).then(
    found => ({ status: found?.status, findings: checkWorker(found?.status) }),
    (error: unknown) => ({ status: undefined, findings: [failure('worker', error, 'Restart it')] }),
  )
  const withLive = (): Finding[] => [
    ...findings,
    ...live.findings.map(finding => ({ ...finding, isLive: true as const })),
  ]
  let subject = 'DSH'
  try {
    findings.push(await checkPnpm(tidy))
    const site = { edition, profile, dsh: findDsh(edition, profile, { isBesideWorker: live.status !== undefined }) }
    const version = await checkDshVersion(site, tidy)
    findings.push(version)

    subject = 'profile'
    const guides = await installedGuides(profile.existing())
    const composition = await compose(site.dsh, profile, { signal, env: { ...tidy.env, ...withoutSecrets(guides) } })
    findings.push(
      checkCordis(profile, version.detail),
      ...checkRows(profile, composition, [...edition.guides, ...guides]),
    )
    if (hasFailure(findings.filter(finding => finding !== version))) return withLive()

    subject = 'boot'
    const rows = subjectOf(profile, composition.rows, guides, options.withheld)
    const inside = await visit(site, 'examine', rows, { signal, env: options.env })
    findings.push(...inside.findings)
    if (!inside.hasNetwork && !live.status && !options.mayBeIdle && !hasFailure(inside.findings)) {
      findings.push({
        subject: 'networks',
        state: 'failed',
        detail: 'none is configured',
        remedy: 'Name one to "workhitch setup", as its --help shows',
      })
    }
  } catch (error) {
    options.signal.throwIfAborted()
    findings.push(failure(subject, error, 'Install DSH and Workhitch again'))
  }
  return withLive()
}

/** A running worker may have another environment than this command, and only it knows how its links fare. */
function checkWorker(status: Status | undefined): Finding[] {
  if (!status) return [{ subject: 'worker', state: 'off', detail: 'not running' }]
  const links = status.networks.flatMap(({ id, link: { state, cause, remedy } }): Finding[] => {
    const subject = `${id} link`
    if (state === 'off') return []
    if (state === 'ready' && !cause) return [{ subject, state: 'ok', detail: state }]
    const isDown = state === 'failed' || state === 'retrying'
    return [
      {
        subject,
        state: isDown ? 'failed' : 'warning',
        detail: cause ? `${state}: ${cause}` : state,
        remedy: remedy ?? 'Look again in a moment',
      },
    ]
  })
  return [{ subject: 'worker', state: 'ok', detail: `${status.state}, as process ${status.process?.pid}` }, ...links]
}

export function printFindings(findings: Finding[]): void {
  const width = Math.max(...findings.map(({ subject }) => plain(subject).length))
  for (const { subject, state, detail, remedy } of findings) {
    print(`${MARKS[state].padEnd(4)}  ${subject.padEnd(width)}  ${detail}`)
    if (remedy) print(`${' '.repeat(width + 6)}  → ${sentence(remedy)}`)
  }
}
