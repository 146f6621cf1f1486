// DSH's YAML: a list of entries, in which a `!!js` scalar is an expression.
import { existsSync, readFileSync } from 'node:fs'
import {
  type Document,
  isMap,
  isSeq,
  parseDocument,
  Scalar,
  type ScalarTag,
  visit,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml'
import { Problem } from './core.ts'

const JS_TAG = 'tag:yaml.org,2002:js'

/** A number as it was written. Written anew, a long id would lose digits, and 0755 its zero. */
class Numeral {
  readonly source: string

  constructor(source: string) {
    this.source = source
  }
}

const TAGS: ScalarTag[] = [
  { tag: JS_TAG, resolve: code => code },
  {
    tag: 'numeral',
    default: true,
    resolve: source => source,
    identify: value => value instanceof Numeral,
    stringify: ({ value }) => (value as Numeral).source,
  },
]

export type EntryList = Document & { contents: YAMLSeq<YAMLMap> }

/** An entry of a patch file, or a row of the composed profile. */
export interface Entry {
  id?: string
  name?: string
  config?: unknown
  disabled?: unknown
  group?: boolean
  insert?: Entry[]
}

/** Empty if there is no such file. */
export function readText(path: string): string {
  const bytes = existsSync(path) ? readFileSync(path) : new Uint8Array()
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes)
  } catch {
    throw new Problem(`${path} is not UTF-8 text`, 'Save it as UTF-8')
  }
}

/** Text that is empty, or only comments, is an empty list. No error quotes the text, which may hold secrets. */
export function parseEntries(text: string, source: string): EntryList {
  const document: Document = parseDocument(text.replaceAll(/\r\n?/g, '\n'), {
    customTags: TAGS,
  })
  const [error] = document.errors
  if (error) {
    const fault = error.code.toLowerCase().replaceAll('_', ' ')
    throw new Problem(
      `${source} is not valid YAML at line ${error.linePos?.[0].line} (${fault})`,
      'Correct that line. Text pasted from a page may have tabs, no-break spaces or a ``` fence, which YAML refuses',
    )
  }
  const { contents } = document
  if (contents === null || (contents instanceof Scalar && contents.value === null)) {
    document.contents = Object.assign(document.createNode([]), {
      commentBefore: contents?.commentBefore,
      comment: contents?.comment,
    })
  }
  if (!isSeq(document.contents) || !document.contents.items.every(isMap)) {
    throw new Problem(`${source} is not a list of entries`, 'Begin each entry with "- id:" or "- insert:"')
  }
  return document as EntryList
}

/** With each expression in the form that DSH's loader also takes from JSON. */
export function entriesOf(list: EntryList): Entry[] {
  const copy = list.clone()
  visit(copy, {
    Scalar(_, node) {
      if (node.tag === JS_TAG) node.value = { __jsExpr: node.value }
    },
  })
  return copy.toJS() as Entry[]
}

export function textOf(list: EntryList): string {
  const copy = list.clone()
  visit(copy, {
    Scalar(_, node) {
      if (typeof node.value === 'number' && node.source && !node.tag) node.value = new Numeral(node.source)
    },
  })
  return copy.toString({ lineWidth: 0 })
}

export function readEntries(path: string): Entry[] {
  return entriesOf(parseEntries(readText(path), path))
}
