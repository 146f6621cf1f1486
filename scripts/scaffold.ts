// Makes a project of its own from the example network, in the folder that the first argument names.
import { execFileSync } from 'node:child_process'
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'

interface Manifest {
  version: string
  packageManager?: string
  scripts: Record<string, string>
  devDependencies: Record<string, string>
}

const root = dirname(import.meta.dirname)
// pnpm runs a script in the repository's root, but a relative path means where the command was typed.
const project = resolve(process.env.INIT_CWD ?? '', process.argv[2] ?? '')
if (existsSync(project)) {
  console.error(`${project} exists already. Name a new folder: pnpm scaffold <folder>`)
  process.exit(1)
}

const read = (path: string): string => readFileSync(join(root, path), 'utf8')
const manifestOf = (folder: string): Manifest => JSON.parse(read(`${folder}/package.json`)) as Manifest
const write = (name: string, text: string): void => writeFileSync(join(project, name), text)
const run = (program: string, ...args: string[]): unknown =>
  execFileSync(program, args, { cwd: project, stdio: 'inherit' })

const isSource = (path: string): boolean => !['node_modules', 'dist', '.turbo'].includes(basename(path))
cpSync(join(root, 'examples/job-board'), project, { recursive: true, filter: isSource })
run(process.execPath, join(root, 'scripts/tarballs.ts'), 'vendor')

const manifest = manifestOf('examples/job-board')
for (const name of Object.keys(manifest.devDependencies)) {
  const folder = /^@workhitch\/dsh-(.+)/.exec(name)?.[1]
  if (!folder) continue
  manifest.devDependencies[name] = `file:vendor/workhitch-dsh-${folder}-${manifestOf(`packages/${folder}`).version}.tgz`
}
manifest.scripts = { build: 'tsc && tsup', test: 'pnpm build && vitest run', prepack: 'pnpm build' }
manifest.packageManager = manifestOf('.').packageManager
write('package.json', `${JSON.stringify(manifest, null, 2)}\n`)

const { compilerOptions } = JSON.parse(read('tsconfig.base.json')) as { compilerOptions: object }
const tsconfig = { compilerOptions: { ...compilerOptions, paths: undefined }, include: ['src'] }
write('tsconfig.json', `${JSON.stringify(tsconfig, null, 2)}\n`)
const sections = read('pnpm-workspace.yaml').split('\n\n')
write('pnpm-workspace.yaml', `${sections.filter(section => /^(overrides|allowBuilds):/m.test(section)).join('\n\n')}\n`)

run('pnpm', 'install', '--no-frozen-lockfile')
run('pnpm', 'build')
console.log(`\nYour network is in ${project}. There, \`pnpm test\` runs the contract suite against it.`)
