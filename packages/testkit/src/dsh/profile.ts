// Leaves a profile as `dsh plugin add <directory>` would, without the cost of running pnpm.
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import type { LocalPackage } from './checkout.ts'

const APP_BUNDLES: Record<string, string[]> = {
  web: ['@deepseek-ai/dsh-web-app'],
  headless: ['@deepseek-ai/dsh-headless'],
}
const PNPM_SETTINGS = 'packages:\n  - .\n\nnodeLinker: hoisted\nautoInstallPeers: false\n'

interface ProfileManifest {
  dependencies?: Record<string, string>
  dsh?: { profile?: { bundles?: string[] } }
}

/** Makes the profile if it is missing. An existing one keeps its other packages and its patch file. */
export function linkIntoProfile(profileDir: string, packages: LocalPackage[]): void {
  const name = basename(profileDir)
  const path = join(profileDir, 'package.json')
  const fresh = { name: `dsh-profile-${name}`, private: true }
  mkdirSync(profileDir, { recursive: true })
  if (!existsSync(path)) {
    writeFileSync(path, JSON.stringify(fresh))
    writeFileSync(join(profileDir, 'pnpm-workspace.yaml'), PNPM_SETTINGS)
  }
  const manifest = JSON.parse(readFileSync(path, 'utf8')) as ProfileManifest
  const bundles = new Set(manifest.dsh?.profile?.bundles ?? ['@deepseek-ai/dsh-base', ...(APP_BUNDLES[name] ?? [])])
  const dependencies = { ...manifest.dependencies }

  for (const { name: packageName, directory } of packages) {
    const link = join(profileDir, 'node_modules', packageName)
    mkdirSync(dirname(link), { recursive: true })
    rmSync(link, { recursive: true, force: true })
    symlinkSync(directory, link, 'junction')
    dependencies[packageName] = `link:${directory}`
    bundles.add(packageName)
  }

  const dsh = { ...manifest.dsh, profile: { ...manifest.dsh?.profile, bundles: [...bundles] } }
  writeFileSync(path, `${JSON.stringify({ ...manifest, dependencies, dsh }, null, 2)}\n`)
}
