// A unit for the user's service manager. It holds no secret: those are in DSH's credentials.
import { delimiter, dirname, isAbsolute, join } from 'node:path'
import { Problem } from './core.ts'
import { findDsh, workerArguments } from './dsh.ts'
import type { Edition } from './edition.ts'
import { CORE_ROW } from './inside/tasks.ts'
import { startDirectory } from './launch.ts'
import { readEntries } from './patch-text.ts'
import type { Profile } from './profile.ts'
import { say } from './terminal.ts'

/** DSH takes these from the launch environment only, so a service would lose them. */
const CARRIED_OVER =
  /^(DSH_(TELEMETRY_DISABLED|AGENTS_HOME)|DEEPSEEK_(SEARCH_)?BASE_URL|(HTTPS?|NO)_PROXY|NODE_EXTRA_CA_CERTS)$/i
const DRAIN_SECONDS = 900

export type Manager = 'systemd' | 'launchd'

interface Service {
  profile: Profile
  start: string[]
  drain: string[]
  directory: string
  environment: [name: string, value: string][]
}

export function printService(edition: Edition, profile: Profile, manager: Manager, appArgs: string[]): void {
  const isWeb = profile.existing().bundles.includes('@deepseek-ai/dsh-web-app')
  const service: Service = {
    profile,
    start: [...findDsh(edition, profile), ...workerArguments(profile), ...(isWeb ? ['--no-open'] : []), ...appArgs],
    drain: [process.execPath, edition.bin, 'drain', '--profile', profile.name],
    directory: hasFixedDirectory(profile) ? profile.directory : startDirectory(edition.checkout),
    environment: [['DSH_HOME', profile.home], ['PATH', lastingPath()], ...carriedOver()],
  }
  if (/\p{Cc}/u.test([service.start, service.drain, service.directory, service.environment].join())) {
    throw new Problem('a path, argument or variable holds a control character', 'Remove it, as no unit can hold one')
  }
  console.log('%s', manager === 'systemd' ? systemdUnit(service) : launchdJob(service))
}

/** Then DSH need not start where the agent works, in which a bad `.env` would fail every boot. */
function hasFixedDirectory({ patchPath }: Profile): boolean {
  const core = readEntries(patchPath).findLast(entry => entry.id === CORE_ROW && entry.config)
  const { cwd } = (core?.config ?? {}) as { cwd?: unknown }
  return typeof cwd === 'string' && isAbsolute(cwd)
}

/** The agent's shell needs the user's tools, but not those that a package manager has put first for this command. */
function lastingPath(): string {
  const folders = (process.env.PATH ?? '')
    .split(delimiter)
    .filter(folder => isAbsolute(folder) && !folder.includes('node_modules'))
  return [...new Set([dirname(process.execPath), ...folders])].join(delimiter)
}

function carriedOver(): [string, string][] {
  return Object.entries(process.env).flatMap(([name, value]): [string, string][] => {
    if (!value || !CARRIED_OVER.test(name)) return []
    if (!/[@?]/.test(value)) return [[name, value]]
    say(`${name} may hold a password, and is left out. Add it to the service's environment yourself.`)
    return []
  })
}

function systemdUnit({ profile, start, drain, directory, environment }: Service): string {
  const literal = (text: string): string => text.replaceAll('%', '%%')
  const quoted = (text: string): string => `"${literal(text).replaceAll(/["\\]/g, '\\$&')}"`
  // Variables are expanded in a command's arguments, and not in its program.
  const line = ([program = '', ...args]: string[]): string =>
    [program, ...args.map(arg => arg.replaceAll('$', () => '$$'))].map(quoted).join(' ')
  return `# Save as ~/.config/systemd/user/workhitch-${profile.name}.service, then run:
#   systemctl --user enable --now workhitch-${profile.name} && loginctl enable-linger
[Unit]
Description=Workhitch worker (${literal(profile.name)})
StartLimitIntervalSec=0

[Service]
WorkingDirectory=${literal(directory)}
${environment.map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`).join('\n')}
EnvironmentFile=-${literal(join(profile.stateFolder, 'service.env'))}
ExecStart=${line(start)}
ExecStop=-${line(drain)}
TimeoutStopSec=${DRAIN_SECONDS}
KillMode=mixed
Restart=on-failure
RestartSec=5

[Install]
WantedBy=default.target`
}

function launchdJob({ profile, start, directory, environment }: Service): string {
  const text = (value: string): string => value.replaceAll(/[&<>]/g, found => `&#${found.charCodeAt(0)};`)
  const string = (value: string): string => `<string>${text(value)}</string>`
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- Save in ~/Library/LaunchAgents/ under its label, with .plist, then run: launchctl bootstrap gui/$UID <that file> -->
<plist version="1.0">
<dict>
  <key>Label</key>${string(`workhitch.${profile.name}`)}
  <key>ProgramArguments</key>
  <array>
    ${start.map(string).join('\n    ')}
  </array>
  <key>WorkingDirectory</key>${string(directory)}
  <key>EnvironmentVariables</key>
  <dict>
    ${environment.map(([name, value]) => `<key>${name}</key>${string(value)}`).join('\n    ')}
  </dict>
  <key>StandardErrorPath</key>${string(join(profile.home, `workhitch-${profile.name}.log`))}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
</dict>
</plist>`
}
