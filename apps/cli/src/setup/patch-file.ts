// Edits a profile's patch file. Other entries, comments and `!!js` values stay as they are.
import { isMap, isNode, isScalar, Scalar, visit, type YAMLMap } from 'yaml'
import { Problem } from '../core.ts'
import { type Entry, entriesOf, type EntryList, parseEntries, readText, textOf } from '../patch-text.ts'
import { replaceFile } from './files.ts'

export class PatchFile {
  readonly path: string
  readonly list: EntryList
  /** As it was read. */
  readonly text: string

  constructor(path: string) {
    this.path = path
    this.text = readText(path)
    this.list = parseEntries(this.text, path)
  }

  /** The entries that patch this row, and the rows that are inserted under its id. */
  entriesFor(id: string): YAMLMap[] {
    return [...this.list.contents.items.filter(entry => !entry.has('insert')), ...this.inserted()].filter(
      entry => entry.get('id') === id,
    )
  }

  inserted(): YAMLMap[] {
    return this.list.contents.items.flatMap(
      entry => (entry.get('insert') as { items?: unknown[] } | undefined)?.items?.filter(isMap) ?? [],
    )
  }

  /** Of two, DSH would silently apply only the later. */
  configuringEntry(id: string): YAMLMap | undefined {
    const [entry, second] = this.entriesFor(id).filter(candidate => candidate.has('config'))
    if (second) throw new Problem(`${this.path} configures the row "${id}" twice`, 'Merge those entries into one')
    return entry
  }

  /** The config that this file gives a row. */
  configOf(id: string): Record<string, unknown> | undefined {
    const entries = entriesOf(this.list).flatMap(entry => entry.insert ?? entry)
    return entries.findLast(entry => entry.id === id && entry.config)?.config as Record<string, unknown> | undefined
  }

  append(entry: Entry | YAMLMap): YAMLMap {
    const { contents } = this.list
    const node = isMap(entry) ? entry : (this.list.createNode(entry) as YAMLMap)
    if (contents.items.length === 0) contents.flow = false
    contents.items.push(node)
    return node
  }

  /** A patch replaces a row's whole config, so a new one begins as a copy of `inherited`. */
  editConfig(id: string, inherited: unknown): { set(path: string[], value: unknown): void; node: YAMLMap } {
    const entry = this.configuringEntry(id) ?? this.entriesFor(id).at(-1) ?? this.append({ id })
    if (entry.get('config') === undefined) this.#set(entry, ['config'], inherited ?? {})
    const node = entry.get('config')
    if (!isOwnMap(node)) throw this.#notItsOwn(`the config of the row "${id}"`)
    const set = (path: string[], value: unknown): void => {
      const parents = path.slice(1).map((_, depth): unknown => node.getIn(path.slice(0, depth + 1), true))
      const old: unknown = node.getIn(path, true)
      const isShared = isNode(old) && old.anchor && !(isScalar(old) && old.value === value)
      if (isShared || parents.some(parent => parent !== undefined && !isOwnMap(parent))) {
        throw this.#notItsOwn(`"${path[0]}" of the row "${id}"`)
      }
      this.#set(node, path, value)
    }
    return { node, set }
  }

  save(): void {
    const text = textOf(this.list)
    replaceFile(this.path, this.text.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text)
  }

  #notItsOwn(what: string): Problem {
    return new Problem(
      `${what} in ${this.path} is an expression, or is shared with another row`,
      'Write it out as keys and values of its own',
    )
  }

  #set(map: YAMLMap, path: string[], value: unknown): void {
    const node = this.list.createNode(value, { flow: Array.isArray(value) })
    // DSH's parser reads some unquoted words as numbers that this one reads as text.
    visit(node, {
      Scalar(role, scalar) {
        if (role !== 'key' && typeof scalar.value === 'string') scalar.type = Scalar.QUOTE_DOUBLE
      },
    })
    const old = map.getIn(path, true)
    if (isScalar(old) && !old.tag && old.value === value) return
    if (isNode(old)) Object.assign(node, { comment: old.comment, commentBefore: old.commentBefore })
    map.setIn(path, node)
  }
}

/** An edit of an anchored map would also change every row that names it. */
function isOwnMap(node: unknown): node is YAMLMap {
  return isMap(node) && !node.anchor
}
