// Turns regions into Landlock grants. Landlock can only allow, so hiding a path means granting all that lies beside it.
import { join, relative, sep } from 'node:path'
import { entriesOf, entryAt, isOpen, isWithin, type RegionTree } from './regions.ts'

/** The rest of /dev holds the disks, which root could read past any rule, and other people's terminals. */
const READABLE_DEVICES = ['/dev/zero', '/dev/full', '/dev/random', '/dev/urandom', '/dev/tty']

/** `isWhole` names the regions that are granted with all that is in them. */
export function landlockArguments(root: RegionTree, isWhole: (region: RegionTree) => boolean): string[] {
  const grants = (region: RegionTree, moreHoles: string[] = []): string[] => {
    if (isWhole(region)) return grant(region.access === 'read' ? '--ro' : '--rw', [region.path])
    const holes = [...moreHoles, ...region.children.flatMap(child => (isOpen(child) ? [] : child.path))]
    const own = isOpen(region) ? allBut(region.path, holes) : []
    return [
      ...grant(region.access === 'write' ? '--rw' : '--ro', own),
      ...region.children.flatMap(child => grants(child)),
    ]
  }
  return [...grants(root, ['/dev']), ...grant('--ro', READABLE_DEVICES), '--rw', '/dev/null']
}

/** The launcher fails on a path that is not there, and would follow a link to wherever it leads. */
function grant(flag: string, paths: string[]): string[] {
  return paths.flatMap(path => (entryAt(path)?.isSymbolicLink() === false ? [flag, path] : []))
}

function allBut(path: string, holes: string[]): string[] {
  if (holes.length === 0) return [path]
  if (holes.includes(path)) return []
  const holesByEntry = Map.groupBy(
    holes.filter(hole => isWithin(path, hole)),
    hole => relative(path, hole).split(sep)[0] ?? '',
  )
  // The way to a hole may lead through a folder that can be entered but not listed.
  const names = new Set([...entriesOf(path).map(entry => entry.name), ...holesByEntry.keys()])
  return [...names].flatMap(name => {
    const inner = holesByEntry.get(name) ?? []
    return inner.length > 0 && !entryAt(join(path, name))?.isDirectory() ? [] : allBut(join(path, name), inner)
  })
}
