import { copyFileSync, existsSync, globSync, mkdirSync, readFileSync, realpathSync, symlinkSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { dirname, join } from 'node:path'
import { REPOSITORY_ROOT } from '@workhitch/dsh-testkit'
import ts from 'typescript'
import { beforeAll, describe, expect, it } from 'vitest'
import { parse } from 'yaml'
import { packedRelease, plugins, published, readJson, run, scratchFolder } from './workspace.ts'

const DSH_RANGE = '0.1.0-rc.8 || >=0.2.0-rc.2 <0.3.0-0'
/** `ws` and the proxy agent try these, and do without. */
const OPTIONAL_ADDONS = ['bufferutil', 'utf-8-validate', 'kerberos']

const { unpack } = packedRelease()
const project = scratchFolder()
const installed = name => join(project, 'node_modules', name)
const read = (...path) => readFileSync(join(...path), 'utf8')
const rowsOf = directory => parse(read(directory, 'cordis.patch.yml')).flatMap(entry => entry.insert)
const importsOf = code => ts.preProcessFile(code).importedFiles.map(({ fileName }) => fileName)

beforeAll(() => Promise.all(published.map(({ folder, manifest }) => unpack(folder, installed(manifest.name)))))

describe.for(published.filter(({ manifest }) => manifest.dsh))('the tarball of $folder', ({ manifest: { name } }) => {
  const root = installed(name)

  it("follows DSH's conventions, and brings no dependency into a profile", () => {
    const manifest = readJson(join(root, 'package.json'))
    expect(manifest).toMatchObject({
      description: expect.any(String),
      keywords: expect.arrayContaining(['dsh-plugin']),
      license: 'MIT',
      engines: { dsh: DSH_RANGE },
      dsh: { bundle: { patch: './cordis.patch.yml' } },
    })
    expect({ ...manifest.dependencies, ...manifest.optionalDependencies }).toEqual({})
    for (const [peer, range] of Object.entries(manifest.peerDependencies)) {
      expect(manifest.peerDependenciesMeta[peer], peer).toEqual({ optional: true })
      expect(range, peer).toEqual(peer.startsWith('@deepseek-ai/dsh') ? DSH_RANGE : expect.stringMatching(/^\^\d/))
    }
    for (const row of rowsOf(root)) expect(Object.keys(manifest.exports)).toContain(row.name.replace(name, '.'))
  })

  it('carries a README, its licence, and the licences of what it inlines', () => {
    expect(read(root, 'README.md')).toContain(`# ${name}\n`)
    expect(read(root, 'LICENSE')).toBe(read(REPOSITORY_ROOT, 'LICENSE'))
    const code = globSync('dist/*.js', { cwd: root })
      .map(file => read(root, file))
      .join('')
    const inlined = new Set(
      Array.from(code.matchAll(/^\/\/ .*node_modules\/((?:@[^/]+\/)?[^/]+)/gm), match => match[1]),
    )
    for (const library of inlined) expect(read(root, 'dist/LICENSES.txt')).toContain(`=== ${library} `)
  })
})

it.for(published)('$folder imports only what it declares, in code and in types', ({ manifest: { name } }) => {
  const root = installed(name)
  const { peerDependencies, dependencies } = readJson(join(root, 'package.json'))
  const declared = Object.keys({ ...peerDependencies, ...dependencies })
  const files = globSync('dist/*.{js,d.ts}', { cwd: root })
  const specifiers = files.flatMap(file => importsOf(read(root, file)))
  const packages = specifiers
    .filter(specifier => !specifier.startsWith('.') && !isBuiltin(specifier))
    .map(specifier => /^(@[^/]+\/)?[^/]+/.exec(specifier)[0])

  expect(files).not.toEqual([])
  expect([...new Set(packages).difference(new Set([...declared, ...OPTIONAL_ADDONS]))]).toEqual([])
})

it.for(['@workhitch/dsh', '@workhitch/dsh-console'])('%s has a browser half that DSH 0.2 can also load', name => {
  const root = installed(name)
  const required = Array.from(read(root, 'dist/client.cjs').matchAll(/require\("(.+?)"\)/g), match => match[1])

  expect(rowsOf(root)).toContainEqual({ id: 'workhitch-console', name })
  expect(readJson(join(root, 'package.json')).dsh.client).toEqual({ platform: 'web' })
  expect(new Set(required)).toEqual(new Set(['react', 'react/jsx-runtime', '@deepseek-ai/dsh-client-ui-primitives']))
})

it("gives each of the meta-bundle's rows the id that it has when cherry-picked", () => {
  const bundled = rowsOf(installed('@workhitch/dsh')).map(row => row.id)

  expect(plugins.flatMap(({ directory }) => rowsOf(directory).map(row => row.id))).toEqual(
    expect.arrayContaining(bundled),
  )
})

it('has types that an author can use outside the checkout', async () => {
  const link = (name, from) => {
    if (existsSync(installed(name))) return
    mkdirSync(dirname(installed(name)), { recursive: true })
    symlinkSync(realpathSync(join(from, 'node_modules', name)), installed(name), 'junction')
  }
  link('@types/node', REPOSITORY_ROOT)
  for (const { directory, manifest } of plugins)
    for (const peer of Object.keys(manifest.peerDependencies)) link(peer, directory)
  copyFileSync(join(import.meta.dirname, 'outside-plugin.mts'), join(project, 'plugin.mts'))
  const typings = plugins.flatMap(({ manifest }) => globSync(join(installed(manifest.name), 'dist/*.d.ts')))

  const options = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'esnext', '--types', 'node']
  const tsc = join(REPOSITORY_ROOT, 'node_modules/typescript/bin/tsc')
  const result = await run(process.execPath, [tsc, ...options, 'plugin.mts', ...typings], { cwd: project }).catch(
    error => error,
  )

  expect(result).toEqual({ stdout: '', stderr: '' })
})
