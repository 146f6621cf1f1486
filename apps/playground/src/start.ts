// Runs a worker for the networks that the environment names, in the `workhitch` profile of the user's DSH home.
// With none, it opens the playground.
import { existsSync, mkdirSync, readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { parseEnv } from 'node:util'
import { expandHomePath, resolveDshHome } from '@deepseek-ai/dsh-home-paths'
import { DSH_ENTRY, linkIntoProfile, localPackage, REPOSITORY_ROOT, says, ScriptedModel } from '@workhitch/dsh-testkit'
import { scenarios } from './scenarios/index.ts'

const PROFILE = 'workhitch'
const SCRIPTED_ANSWER =
  'This worker is connected, but its model is scripted. Its operator can set DEEPSEEK_API_KEY for real answers.'

// pnpm runs a script in the repository's root, but the user's relative paths mean where the command was typed.
const typedIn = process.env.INIT_CWD ?? process.cwd()
for (const name of ['DSH_HOME', 'WORKHITCH_CWD']) {
  const path = process.env[name]?.trim()
  if (path) process.env[name] = resolve(typedIn, expandHomePath(path))
}

const home = resolveDshHome()
const homeEnvFile = join(home, '.env')
const homeEnv = existsSync(homeEnvFile) ? parseEnv(readFileSync(homeEnvFile, 'utf8')) : {}
const variable = (name: string): string | undefined => (process.env[name] ?? homeEnv[name])?.trim() || undefined
const isSet = (name: string): boolean => variable(name) !== undefined

const wanted = scenarios.filter(scenario => scenario.variables.some(isSet))
if (wanted.length > 0) await runWorker()
else await openPlayground()

async function openPlayground(): Promise<void> {
  console.error('No network is set, so this is the playground. To join a real one, set its variables:\n')
  for (const { title, variables } of scenarios) console.error(`  ${title}: ${variables.join(', ')}`)
  const { runPlayground } = await import('./playground/index.ts')
  await runPlayground({ variable, secretPaths: [home, join(typedIn, '.env')] })
  // A request that waits for the worker would keep the process until it times out.
  process.exit()
}

async function runWorker(): Promise<void> {
  const profileDir = join(home, 'profiles', PROFILE)
  linkIntoProfile(profileDir, ['bundle', ...wanted.flatMap(scenario => scenario.cherryPicked ?? [])].map(localPackage))
  process.chdir(startDirectory())
  console.error(`Starting DSH in ${process.cwd()} with the profile ${profileDir}`)
  if (!isSet('DEEPSEEK_API_KEY')) await useScriptedModel()

  // DSH takes over this process, so every signal reaches it exactly once and nothing is left behind by a kill.
  process.argv = [process.execPath, DSH_ENTRY, '--profile', PROFILE, ...process.argv.slice(2)]
  await import(pathToFileURL(DSH_ENTRY).href)
}

/** An agent that worked in the checkout's root could rewrite the plugins that confine it. */
function startDirectory(): string {
  if (resolve(typedIn) !== REPOSITORY_ROOT) return typedIn
  const workspace = join(REPOSITORY_ROOT, '.workhitch', 'workspace')
  mkdirSync(workspace, { recursive: true })
  return workspace
}

async function useScriptedModel(): Promise<void> {
  console.error('DEEPSEEK_API_KEY is not set, so the model is scripted: it gives every message the same answer.')
  const model = await ScriptedModel.start()
  model.keepsRequests = false
  model.unref()
  model.on('', says(SCRIPTED_ANSWER))
  Object.assign(process.env, model.env)
}
