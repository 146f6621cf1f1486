// A README's table has a row for each key, and its Default cell holds the schema's default as code.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { parse } from 'yaml'
import { Row } from '../../core/src/settings.ts'
import { plugins } from './workspace.ts'

const VARIABLE = /^[A-Z][A-Z\d]*(_[A-Z\d]+)+$/
const codeIn = cell => Array.from(cell.matchAll(/`(.+?)`/g), match => match[1])

/** `[key, default cell]` for each key in the first table under the heading. */
function tableOf(directory, heading) {
  const sections = readFileSync(join(directory, 'README.md'), 'utf8').split(/^#+ /m)
  const table = sections.find(section => section.startsWith(`${heading}\n`))?.match(/(^\|.*\n)+/m)?.[0] ?? ''
  const rows = table
    .split('\n')
    .slice(2, -1)
    .map(line => line.split('|').slice(1))
  return rows.flatMap(([keys, cell]) => codeIn(keys).map(key => [key, cell]))
}

/** `[key, default]` for each key of a Schemastery or zod object, nested keys joined by dots. */
function defaultsOf(schema, prefix = '') {
  return Object.entries(schema.dict ?? schema.shape).flatMap(([name, field]) => {
    const inner = field.def?.innerType ?? field
    if (inner.shape || inner.type === 'object') return defaultsOf(inner, `${prefix}${name}.`)
    return [[prefix + name, field.safeParse ? field.safeParse(undefined).data : field.meta.default]]
  })
}

/** A `Config` that takes any value, so that DSH boots, leaves the defaults to the `schema` of its settings. */
async function configOf(directory) {
  const { Config } = await import(join(directory, 'src/index.ts'))
  if (!Config) return []
  if (Object.values(Config.dict).some(field => field.type !== 'any')) return defaultsOf(Config)
  const { schema } = await import(join(directory, 'src/settings.ts'))
  expect(Object.keys(schema.shape)).toEqual(expect.arrayContaining(Object.keys(Config.dict)))
  return defaultsOf(schema).filter(([key]) => key.split('.')[0] in Config.dict)
}

function expectTable(table, defaults) {
  const documented = table.map(([key, cell]) => {
    const expected = defaults.find(([name]) => name === key)?.[1]
    // Beside its default, a cell may name a variable or another key.
    const values = codeIn(cell).filter(code => code === expected || !(VARIABLE.test(code) || code in Row.dict))
    return [key, ...values.map(code => parse(code))]
  })
  const byKey = ([one], [other]) => one.localeCompare(other)
  expect(documented.sort(byKey)).toEqual(defaults.map(entry => entry.filter(part => part !== undefined)).sort(byKey))
}

it.for(plugins)("$folder's README gives its keys and defaults", async ({ directory }) => {
  expectTable(tableOf(directory, 'Config'), await configOf(directory))
})

it("the core's README gives the keys of every network row", () => {
  const { directory } = plugins.find(({ folder }) => folder === 'core')

  expectTable(tableOf(directory, 'Keys of every network row'), defaultsOf(Row))
})
