// The file system as a remote run sees it: nested regions, of which the innermost decides.
import { type Dirent, existsSync, lstatSync, readdirSync, realpathSync, type Stats } from 'node:fs'
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path'

/** `blank` is a shared temp folder: hidden, and replaced by an empty one where mounts are possible. */
export type Access = 'none' | 'blank' | 'read' | 'write'

export interface Region {
  /** Absolute, with no link above its last part. */
  path: string
  access: Access
  isWorkspace?: boolean
}

export interface RegionTree extends Region {
  children: RegionTree[]
}

export const isOpen = ({ access }: Region): boolean => access === 'read' || access === 'write'

/** Of two regions with one path, the earlier wins. Regions that change nothing are left out. */
export function nest(regions: Region[]): RegionTree {
  const root: RegionTree = { path: '/', access: 'read', children: [] }
  const seen = new Set<string>()
  for (const region of regions.toSorted((one, other) => one.path.length - other.path.length)) {
    if (seen.has(region.path)) continue
    seen.add(region.path)
    const parent = regionAt(root, region.path)
    const changesAccess = isOpen(region) !== isOpen(parent) || (region.access === 'write' && parent.access === 'read')
    if (changesAccess || region.isWorkspace) parent.children.push({ ...region, children: [] })
  }
  return root
}

export function regionAt(tree: RegionTree, path: string): RegionTree {
  const child = tree.children.find(region => isWithin(region.path, path))
  return child ? regionAt(child, path) : tree
}

/** Both are absolute and normalized. */
export function isWithin(folder: string, path: string): boolean {
  // `relative` knows that Windows ignores letter case, but is too slow for the thousands of calls in one layout.
  if (sep === '/') return path === folder || path.startsWith(folder === sep ? sep : folder + sep)
  const way = relative(folder, path)
  return way.split(sep)[0] !== '..' && !isAbsolute(way)
}

/** Resolves links as far as the path exists. */
export function realPath(path: string): string {
  try {
    // Most hidden paths do not exist, and an error costs more than a look.
    if (existsSync(path)) return realpathSync.native(path)
  } catch {
    // It has gone meanwhile.
  }
  return dirname(path) === path ? path : placeOf(path)
}

/** Where the entry itself lies, even if it is a link. */
export function placeOf(path: string): string {
  return join(realPath(dirname(path)), basename(path))
}

/** `undefined` also for an entry that this user cannot reach. */
export function entryAt(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false })
  } catch {
    return undefined
  }
}

/** Empty for a file, and for a folder that this user cannot list. */
export function entriesOf(folder: string): Dirent[] {
  try {
    return entryAt(folder)?.isDirectory() ? readdirSync(folder, { withFileTypes: true }) : []
  } catch {
    return []
  }
}
