// The ways to confine a command on Linux, built on the runner that DSH's own sandbox has chosen.
import { readFileSync } from 'node:fs'
import { basename, delimiter, isAbsolute, join, sep } from 'node:path'
import { Problem } from '../problem.ts'
import { landlockArguments } from './grants.ts'
import { bubblewrapArguments, mountScript, mountsFor, mountsWithin } from './mounts.ts'
import { entryAt, isOpen, isWithin, realPath, type RegionTree } from './regions.ts'

export type MechanismName = 'bubblewrap' | 'landlock-with-namespaces' | 'landlock'

export interface Mechanism {
  name: MechanismName
  /** Programs that must stay readable, because they start after the mounts are made. */
  needs?: string[]
  /** The command line to put before a command. */
  prefix(regions: RegionTree): string[]
}

/** Root keeps its say over files, so it can work in a checkout that another user owns, and loses all other powers. */
const ROOT_KEEPS = ['chown', 'dac_override', 'fowner', 'fsetid']
const ROOT_KEEPS_MASK = 0b11011n
const SYSTEM_FOLDERS = ['/usr/bin', '/bin']

const isRoot = (): boolean => process.getuid?.() === 0

/** Best first. Each is made only when it is tried, since that fails if a program is missing. */
export function mechanismsFor(runner: readonly string[], workspace: string): (() => Mechanism)[] {
  const [program = ''] = runner
  const find = (name: string): string => findProgram(name, workspace)
  // A custom runner command takes bubblewrap's arguments.
  const profileStart = runner.indexOf('--ro-bind')
  if (profileStart > 0) return [() => bubblewrap([find(program), ...runner.slice(1, profileStart)])]
  if (basename(program) === 'landlock-run')
    return [() => landlockWithNamespaces(program, find), () => landlock(program, find)]
  return []
}

function bubblewrap(runner: string[]): Mechanism {
  const kept = isRoot() ? ROOT_KEEPS.flatMap(name => ['--cap-add', `CAP_${name.toUpperCase()}`]) : []
  const isolation = ['--unshare-pid', '--die-with-parent', '--cap-drop', 'ALL', ...kept]
  const base = [...runner, ...isolation, '--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc']
  return {
    name: 'bubblewrap',
    prefix: regions => [...base, ...mountsWithin(regions).flatMap(bubblewrapArguments), '--'],
  }
}

/** Mounts do what Landlock cannot: hide something inside a folder that stays fully usable. */
function landlockWithNamespaces(launcher: string, find: (name: string) => string): Mechanism {
  const asUser = isRoot() ? [] : ['--map-current-user', '--keep-caps']
  // DSH starts a command in a process group of its own, where it would outlive a crash and go on having effects.
  const dieWithDsh = [find('setpriv'), '--pdeathsig', 'KILL']
  const unshare = [find('unshare'), ...asUser, '--pid', '--kill-child', '--mount-proc', find('bash'), '--norc', '-c']
  const programs = { mount: find('mount'), mkdir: find('mkdir'), ln: find('ln') }
  const confine = [...dropCapabilities(find), launcher]
  const isMounted = (region: RegionTree): boolean => region.access === 'blank' || region.isWorkspace === true
  const mounted = (region: RegionTree): RegionTree[] =>
    isMounted(region) ? [region] : region.children.flatMap(mounted)
  return {
    name: 'landlock-with-namespaces',
    needs: [realPath(launcher)],
    prefix(regions) {
      const mounts = mounted(regions).flatMap(region => (isOpen(region) ? mountsWithin(region) : mountsFor(region)))
      return [
        ...dieWithDsh,
        ...unshare,
        mountScript(mounts, programs),
        'fence',
        ...confine,
        ...landlockArguments(regions, isMounted),
        '--',
      ]
    },
  }
}

function landlock(launcher: string, find: (name: string) => string): Mechanism {
  const confine = isRoot() && hasMoreThanFilePowers() ? [...dropCapabilities(find), launcher] : [launcher]
  const isWhole = (region: RegionTree): boolean => {
    const inside = region.isWorkspace && region.children.find(child => !isOpen(child) && entryAt(child.path))
    if (inside) {
      throw new Problem(
        `${inside.path} lies in the working directory, where Landlock alone cannot hide it`,
        'Move it out, name it in fence.expose, allow user namespaces',
      )
    }
    return region.isWorkspace === true
  }
  return { name: 'landlock', prefix: regions => [...confine, ...landlockArguments(regions, isWhole), '--'] }
}

/** With its capabilities, a process can read the environment of one outside its Landlock domain. */
function dropCapabilities(find: (name: string) => string): string[] {
  const kept = isRoot() ? ROOT_KEEPS.map(name => `,+${name}`).join('') : ''
  return [find('setpriv'), '--inh-caps=-all', `--bounding-set=-all${kept}`]
}

/** False in a container that was given no capabilities, where root may not even drop any. */
function hasMoreThanFilePowers(): boolean {
  const permitted = /^CapPrm:\s*(\w+)$/m.exec(readFileSync('/proc/self/status', 'utf8'))?.[1]
  return (BigInt(`0x${permitted}`) & ~ROOT_KEEPS_MASK) !== 0n
}

/** These programs run before the fence stands, so none may come from a folder that a run can write. */
function findProgram(name: string, workspace: string): string {
  if (isAbsolute(name)) return name
  const isTrusted = (folder: string): boolean =>
    isAbsolute(folder) && !isWithin(workspace, folder) && !folder.split(sep).includes('node_modules')
  const folders = [...(process.env.PATH ?? '').split(delimiter), ...SYSTEM_FOLDERS].filter(isTrusted)
  const found = folders.map(folder => join(folder, name)).find(entryAt)
  if (!found) throw new Problem(`the program ${name} is not installed`, `Install ${name}`)
  return found
}
