// Moves the settings of the plugins that Workhitch replaces onto its own rows.
import type { Predecessor } from '@workhitch/dsh-core'
import { isMap, isScalar, isSeq, type YAMLMap } from 'yaml'
import type { InstalledGuide } from '../composition.ts'
import type { PatchFile } from './patch-file.ts'

/** Returns what was done, as sentences. The home's patch file serves other profiles too, so it is only read. */
export function migrate(patch: PatchFile, homePatch: PatchFile, guides: InstalledGuide[]): string[] {
  return guides.flatMap(guide => {
    const old = guide.replaces
    if (!old) return []
    const isOld = (entry: YAMLMap): boolean => old.row !== guide.row || entry.get('name') === old.package
    const own = patch.entriesFor(old.row).filter(isOld)
    const fromHome = patch.configOf(guide.row) || own.length > 0 ? [] : homePatch.entriesFor(old.row).filter(isOld)
    const main = [...own, ...fromHome.map(entry => patch.append(entry.clone() as YAMLMap))]
    const repeated = patch.inserted().filter(row => row.get('name') === old.package && !main.includes(row))
    return [
      ...main.flatMap(entry => [
        `Moved the settings of ${old.package} to the row "${guide.row}".`,
        ...moveMain(patch, entry, guide, old),
      ]),
      ...repeated.map(row => moveRepeated(patch, row, guide, old, guides)),
    ]
  })
}

function moveMain(patch: PatchFile, entry: YAMLMap, guide: InstalledGuide, { keys }: Predecessor): string[] {
  entry.set('id', guide.row)
  removeKey(entry, 'name')
  patch.configuringEntry(guide.row)
  // The new package inserts the row itself.
  if (patch.inserted().includes(entry)) {
    const { contents } = patch.list
    contents.items = contents.items.flatMap(outer => {
      const rows = outer.get('insert')
      if (!isSeq(rows) || !rows.items.includes(entry)) return [outer]
      entry.commentBefore =
        [outer.commentBefore, rows.commentBefore, entry.commentBefore].filter(Boolean).join('\n') || null
      outer.commentBefore = rows.commentBefore = null
      rows.items = rows.items.filter(row => row !== entry)
      return rows.items.length > 0 ? [entry, outer] : [entry]
    })
  }
  const config = entry.get('config')
  if (!keys || !isMap(config)) return []
  const unused = config.items.map(({ key }) => String(key)).filter(key => !keys.includes(key))
  for (const key of unused) removeKey(config, key)
  return unused.length > 0 ? [`Left out, as they have no meaning there: ${unused.join(', ')}.`] : []
}

function moveRepeated(
  patch: PatchFile,
  row: YAMLMap,
  guide: InstalledGuide,
  old: Predecessor,
  guides: InstalledGuide[],
): string {
  const id = String(row.get('id'))
  row.set('name', guide.rowName)
  const companion = old.companion?.(id)
  const name = guides.find(({ plugin }) => plugin === companion?.plugin)?.rowName
  if (companion && name) patch.append({ insert: [{ id: companion.id, name, config: companion.config }] })
  return `The row "${id}" now loads ${guide.rowName}.`
}

/** The comments on a key outlive it. */
function removeKey(map: YAMLMap, key: string): void {
  const pair = map.items.find(item => String(item.key) === key)
  const comments = [pair?.key, pair?.value].filter(isScalar).flatMap(node => [node.commentBefore, node.comment])
  map.commentBefore = [map.commentBefore, ...comments].filter(Boolean).join('\n') || null
  map.delete(key)
}
