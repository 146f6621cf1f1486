// The programs that a worker stands on.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import semver from 'semver'
import { linkedPackage } from '../dsh.ts'
import type { Site } from '../inside/visit.ts'
import type { Profile } from '../profile.ts'
import { complaintOf, run, type RunOptions } from '../programs.ts'
import type { Finding } from './finding.ts'

/** DSH 0.1 takes Cordis by caret range, and does not boot on later matches than these. */
const CORDIS_PINS = {
  cordis: '4.0.2',
  'cordis-plugin-group': '1.0.2',
  'cordis-plugin-hmr': '1.0.17',
  'cordis-plugin-include': '1.0.7',
  'cordis-plugin-loader': '1.0.3',
  'cordis-plugin-timer': '1.1.4',
  cosmokit: '1.8.3',
  schemastery: '3.18.2',
}
const DECISIVE_PINS = ['cordis', 'cordis-plugin-hmr', 'cordis-plugin-loader'] as const

export async function checkPnpm(options: RunOptions): Promise<Finding> {
  const found = await run(['pnpm', '--version'], options).catch(() => undefined)
  if (found?.isOk) return { subject: 'pnpm', state: 'ok', detail: found.stdout.trim() }
  const detail = `${found ? `it fails (${complaintOf(found)})` : 'it is not on the PATH'}, so DSH cannot install or update plugins`
  return { subject: 'pnpm', state: 'warning', detail, remedy: 'Run "npm install --global pnpm"' }
}

export async function checkDshVersion({ dsh, edition }: Site, options: RunOptions): Promise<Finding> {
  const found = await run([...dsh, '--version'], options)
  const version = found.stdout.trim()
  const range = edition.engines.dsh
  if (semver.satisfies(version, range, { includePrerelease: true }))
    return { subject: 'DSH', state: 'ok', detail: version }
  const detail = found.isOk ? `Workhitch does not support ${version}` : `it does not run: ${complaintOf(found)}`
  return { subject: 'DSH', state: 'failed', detail, remedy: `Install @deepseek-ai/dsh in a version of ${range}` }
}

/** Call it after a config dump, which links the home to this DSH's packages. */
export function checkCordis(profile: Profile, dshVersion: string): Finding {
  const copy = ['cordis', 'dsh-tools'].find(name =>
    existsSync(join(profile.directory, 'node_modules/@deepseek-ai', name)),
  )
  if (copy) {
    const remedy = `Remove the package that "dsh plugin --profile ${profile.name} why @deepseek-ai/${copy}" names`
    return {
      subject: 'Cordis',
      state: 'failed',
      detail: `the profile has a second copy of @deepseek-ai/${copy}`,
      remedy,
    }
  }
  const versionOf = (name: string): string | undefined => linkedPackage(profile, name)?.version
  const tooNew = DECISIVE_PINS.filter(
    name => dshVersion.startsWith('0.1.') && semver.gt(versionOf(name) ?? '0.0.0', CORDIS_PINS[name]),
  )
  if (tooNew.length === 0) return { subject: 'Cordis', state: 'ok', detail: versionOf('cordis') ?? "DSH's own" }
  const pins = Object.entries(CORDIS_PINS).map(([name, version]) => `${name} ${version}`)
  return {
    subject: 'Cordis',
    state: 'failed',
    detail: `DSH ${dshVersion} does not boot on ${tooNew.map(name => `${name} ${versionOf(name)}`).join(', ')}`,
    remedy: `Use the DSH of a Workhitch checkout, or install DSH with overrides for these @deepseek-ai packages: ${pins.join(', ')}`,
  }
}
