// Turns regions into mounts: what is hidden is covered, and what is open inside it is mounted again on top.
import { readlinkSync } from 'node:fs'
import { dirname } from 'node:path'
import { entryAt, isOpen, type RegionTree } from './regions.ts'

export type Mount =
  | { kind: 'empty-folder' | 'seal' | 'dead-file'; path: string }
  | { kind: 'bind'; path: string; isWritable: boolean; isFolder: boolean }
  | { kind: 'link'; path: string; target: string }

/** The mounts for what lies inside a region, in order. */
export function mountsWithin(parent: RegionTree): Mount[] {
  const present = parent.children.filter(child => entryAt(child.path))
  // A mount point cannot be renamed, so nothing hidden can be moved away from its name along with a folder above it.
  const above = parent.access === 'write' ? present.flatMap(child => foldersBetween(parent.path, child.path)) : []
  const pins = [...new Set(above)].map((path): Mount => ({ kind: 'bind', path, isWritable: true, isFolder: true }))
  return [...pins, ...present.flatMap(child => mountsFor(child, parent))]
}

export function mountsFor(region: RegionTree, parent?: RegionTree): Mount[] {
  const { path, access } = region
  const entry = entryAt(path)
  if (!entry) return []
  if (entry.isSymbolicLink())
    return parent && !isOpen(parent) ? [{ kind: 'link', path, target: readlinkSync(path) }] : []
  const isFolder = entry.isDirectory()
  const inner = mountsWithin(region)
  if (isOpen(region)) return [{ kind: 'bind', path, isWritable: access === 'write', isFolder }, ...inner]
  if (!isFolder) return [{ kind: 'dead-file', path }]
  return [{ kind: 'empty-folder', path }, ...inner, ...(access === 'none' ? [{ kind: 'seal', path } as const] : [])]
}

function foldersBetween(top: string, path: string): string[] {
  const folder = dirname(path)
  return folder === top ? [] : [...foldersBetween(top, folder), folder]
}

export function bubblewrapArguments(mount: Mount): string[] {
  const { path } = mount
  switch (mount.kind) {
    case 'empty-folder':
      return ['--tmpfs', path]
    case 'seal':
      return ['--remount-ro', path]
    case 'dead-file':
      return ['--ro-bind', '/dev/null', path]
    case 'bind':
      return [mount.isWritable ? '--bind' : '--ro-bind', path, path]
    case 'link':
      return ['--symlink', mount.target, path]
  }
}

/** Bash keeps the descriptors below this one for its user's own redirections. */
const FIRST_DESCRIPTOR = 10

/** A bash script that makes the mounts and then runs its arguments. It names programs by path, never through PATH. */
export function mountScript(mounts: Mount[], programs: Record<'mount' | 'mkdir' | 'ln', string>): string {
  const mount = `${quote(programs.mount)} --no-mtab --no-canonicalize`
  const makeParent = (path: string): string => `${quote(programs.mkdir)} -p ${quote(dirname(path))}`
  // Sources are opened before anything covers them, and closed before the command could use them.
  const opening: string[] = []
  const closing: string[] = []
  const steps = mounts.flatMap((step): string[] => {
    const path = quote(step.path)
    switch (step.kind) {
      case 'empty-folder':
        return [`${mount} -t tmpfs -o nosuid,nodev tmpfs ${path}`]
      case 'seal':
        return [`${mount} -o remount,bind,ro,nosuid,nodev ${path}`]
      case 'dead-file':
        return [`${mount} --bind -o ro,nosuid,nodev /dev/null ${path}`]
      case 'link':
        return [makeParent(step.path), `${quote(programs.ln)} -s -- ${quote(step.target)} ${path}`]
      case 'bind': {
        const descriptor = FIRST_DESCRIPTOR + opening.length
        opening.push(`exec ${descriptor}<${path}`)
        closing.push(`exec ${descriptor}<&-`)
        const options = [step.isWritable ? 'rw' : 'ro,nosuid,nodev', ...(step.isFolder ? ['X-mount.mkdir'] : [])]
        const bind = `${mount} --rbind -o ${options.join(',')} /proc/self/fd/${descriptor} ${path}`
        return step.isFolder ? [bind] : [makeParent(step.path), `: >${path}`, bind]
      }
    }
  })
  // The directory is entered again, since the old one lies beneath the mounts. Bash stays, as the namespace's init.
  return ['set -e', ...opening, ...steps, ...closing, 'cd "$PWD"', '"$@" || exit'].join('\n')
}

function quote(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`
}
