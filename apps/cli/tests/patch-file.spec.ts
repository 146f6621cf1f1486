import { chmodSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { ScratchHome } from '@workhitch/dsh-testkit'
import * as fc from 'fast-check'
import { afterAll, expect, it } from 'vitest'
import { guides as bundled } from '../../../packages/bundle/src/guide.ts'
import { readEntries } from '../src/patch-text.ts'
import { configure } from '../src/setup/configure.ts'
import { migrate } from '../src/setup/migration.ts'
import { PatchFile } from '../src/setup/patch-file.ts'

const OFFICIAL_BCN = '@avernet-plugin/deepseek-harness-channel-bcn'
const guides = bundled.map(guide => ({ ...guide, rowName: `@workhitch/dsh/${guide.plugin}` }))
const defaults = [{ id: 'workhitch' }, { id: 'bcn-transport' }, { id: 'orgx-mcp', config: { optional: true } }]
const home = new ScratchHome()
const [path, homePath] = [join(home.root, 'profile.yml'), join(home.root, 'home.yml')]
afterAll(() => home[Symbol.asyncDispose]())

function edited(text, { answers = {}, set = [], homeText = '' } = {}) {
  writeFileSync(path, text)
  writeFileSync(homePath, homeText)
  const patch = new PatchFile(path)
  migrate(patch, new PatchFile(homePath), guides)
  const given = guides.flatMap(guide =>
    (guide.fields ?? []).flatMap(field =>
      field.variable in answers ? { guide, field, value: answers[field.variable] } : [],
    ),
  )
  configure({ name: 'my-bot' }, patch, defaults, given, set)
  patch.save()
  return { text: readFileSync(path, 'utf8'), entries: readEntries(path) }
}

const LIMIT = { set: [{ row: 'workhitch', path: ['maxRunningRuns'], value: '2' }] }
const LIMITED = { id: 'workhitch', config: { maxRunningRuns: 2 } }

it.for([
  '',
  '\n',
  '\ufeff',
  '[]',
  '# Mine.',
  '\ufeff# Mine.\r\n',
  '# Mine.\n[]\n',
  '---\n# Mine.\n',
  '# Mine.\n---\n...\n',
  '- id: workhitch\n  config: # Mine.\n',
])('writes its row into %j', text => {
  const result = edited(text, LIMIT)

  expect(result.entries).toEqual([LIMITED])
  expect(result.text.includes('# Mine.')).toBe(text.includes('# Mine.'))
})

it('leaves other rows, comments, expressions and line ends as they are', () => {
  const others = `# About the model.
- id: llm-deepseek # Inline.
  disabled: !!js process.env.OFF === '1'
  config:
    baseURL: !!js |
      process.env.A ??
        'b: #c'

    big: 12345678901234567890
    mode: 0755
    quoted: 'true'
`.replaceAll('\n', '\r\n')

  expect(edited(others, LIMIT).text).toBe(`${others}- id: workhitch\r\n  config:\r\n    maxRunningRuns: 2\r\n`)
})

it("does what the official configure command does to the Bot's row, and keeps the rest", () => {
  const before = `- id: bcn-transport
  disabled: true
  config:
    endpoint: !!js process.env.OLD # The server.
    skills: [review]
    heartbeatIntervalMs: 5000
`
  const { text, entries } = edited(before, { answers: { BCN_ENDPOINT: 'https://bcn.test/' } })

  const config = {
    enabled: true,
    endpoint: 'https://bcn.test/',
    skills: ['review'],
    domains: ['general'],
    scopes: ['chat'],
    heartbeatIntervalMs: 5000,
  }
  expect(entries).toEqual([{ id: 'bcn-transport', disabled: false, config }])
  expect(text).toContain('endpoint: "https://bcn.test/" # The server.')
})

it("begins a new config with the package's own, and names a secret in place of holding it", () => {
  const answers = { ORGX_MCP_URL: 'https://mcp.test', AGENTRQ_WORKSPACE_MCP_URL: 'https://rq.test/?token=new' }

  expect(
    edited('- { id: agentrq, config: { url: "https://rq.test/?token=old", guidance: false } }', { answers }).entries,
  ).toEqual([
    { id: 'agentrq', config: { urlRef: 'AGENTRQ_WORKSPACE_MCP_URL_MY_BOT', guidance: false } },
    { id: 'orgx-mcp', config: { optional: true, url: 'https://mcp.test' } },
  ])
})

it('stores any name as that text', async () => {
  const names = fc.oneof(
    fc.string({ unit: 'grapheme', minLength: 1 }),
    fc.constantFrom('!!js 1', '1_000', 'null', '*a', 'a: #b'),
  )
  const isStored = name => edited('', { answers: { BCN_BOT_NAME: name } }).entries[0].config.botName === name

  await expect(fc.assert(fc.property(names, isStored), { seed: 7, numRuns: 60 })).resolves.toBeUndefined()
})

it.for([
  ['TRUE', true],
  ['[10.0.0.0/8, b]', ['10.0.0.0/8', 'b']],
  ['"4"', '4'],
  ['007', '007'],
  [' Notes: #1 ', 'Notes: #1'],
  ['', ''],
])('reads the value of --set %j', ([value, meant]) => {
  const { entries } = edited('', { set: [{ row: 'workhitch', path: ['fence', 'x'], value }] })

  expect(entries[0].config).toEqual({ fence: { x: meant } })
})

it.for(['&both { x: 1 }', '!!js mine'])('sets no key within %s', value => {
  const text = `- { id: workhitch, config: { fence: ${value} } }`
  const set = [{ row: 'workhitch', path: ['fence', 'x'], value: '2' }]

  expect(() => edited(text, { set })).toThrow('is an expression, or is shared')
})

it("keeps the file's mode, whatever the umask", () => {
  edited('')
  chmodSync(path, 0o666)

  edited('', LIMIT)

  expect(statSync(path).mode & 0o777).toBe(0o666)
})

it('moves official rows that were inserted by hand, repeated ones too', () => {
  const { text, entries } = edited(`# Two Bots.
- insert:
    - id: deepseek-harness-channel-bcn
      name: '${OFFICIAL_BCN}' # The first.
      config: { botName: Ada }
    - { id: second, name: '${OFFICIAL_BCN}', config: { botSessionRef: SECOND } }
`)

  expect(entries).toEqual([
    { id: 'bcn-transport', config: { botName: 'Ada' } },
    { insert: [{ id: 'second', name: '@workhitch/dsh/bcn-transport', config: { botSessionRef: 'SECOND' } }] },
    { insert: [{ id: 'second-chat', name: '@workhitch/dsh/bcn', config: { transport: 'second' } }] },
  ])
  expect(text).toMatch(/# Two Bots\.[^]*# The first\./)
  expect(edited(text).text).toBe(text)
})

it("copies an official row from the home's patch file, once", () => {
  const homeText = '- { id: deepseek-harness-channel-bcn, config: { endpoint: !!js process.env.X } }'
  const { text, entries } = edited('[]', { homeText })

  expect(entries).toEqual([{ id: 'bcn-transport', config: { endpoint: { __jsExpr: 'process.env.X' } } }])
  expect([edited(text, { homeText }).text, readFileSync(homePath, 'utf8')]).toEqual([text, homeText])
})

it.for([
  ['- { id: workhitch, config: {} }\n- { id: workhitch, config: {} }', 'configures the row "workhitch" twice'],
  [
    '- { id: bcn-transport, config: {} }\n- { id: deepseek-harness-channel-bcn, config: {} }',
    'configures the row "bcn-transport" twice',
  ],
  ['- { id: workhitch, config: !!js mine }', 'is an expression'],
  ['- { id: workhitch, config: &both { model: a } }\n- { id: bcn, config: *both }', 'is shared'],
  ['- { id: workhitch, config: { maxRunningRuns: &n 1 } }\n- { id: bcn, config: { maxRunningRuns: *n } }', 'is shared'],
  ['id: workhitch', 'not a list of entries'],
  ['- id: agentrq\n\turl: https://rq.test/?token=a-literal-token', /not valid YAML at line 2 \([a-z ]+\)$/],
  [Buffer.from('\ufeff[]', 'utf16le'), 'not UTF-8'],
])('refuses %j, and changes nothing', ([text, cause]) => {
  expect(() => edited(text, LIMIT)).toThrow(cause)
  expect(readFileSync(path)).toEqual(Buffer.from(text))
})
