// Runs a worker for the networks that the environment names, in the `workhitch` profile of the user's DSH home.
// With none, it opens the playground.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseEnv } from 'node:util'
import { becomePinnedDsh, returnToTypedDirectory, startDirectory } from '@workhitch/cli/launch'
import { dshHome } from '@workhitch/dsh-host/command'
import { linkIntoProfile, localPackage, REPOSITORY_ROOT, says, ScriptedModel } from '@workhitch/dsh-testkit'
import { scenarios } from './scenarios/index.ts'

const PROFILE = 'workhitch'
const SCRIPTED_ANSWER =
  'This worker is connected, but its model is scripted. Its operator can set DEEPSEEK_API_KEY for real answers.'

returnToTypedDirectory(REPOSITORY_ROOT)

const home = dshHome()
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
  await runPlayground({ variable, secretPaths: [home, join(process.cwd(), '.env')] })
  // A request that waits for the worker would keep the process until it times out.
  process.exit()
}

async function runWorker(): Promise<void> {
  const profileDir = join(home, 'profiles', PROFILE)
  linkIntoProfile(profileDir, ['bundle', ...wanted.flatMap(scenario => scenario.cherryPicked ?? [])].map(localPackage))
  process.chdir(startDirectory(REPOSITORY_ROOT))
  const workspace = variable('WORKHITCH_CWD') ?? process.cwd()
  console.error(`Starting DSH with the profile ${profileDir}. The default working directory is ${workspace}`)
  if (!isSet('DEEPSEEK_API_KEY')) await useScriptedModel()
  await becomePinnedDsh(REPOSITORY_ROOT, ['--profile', PROFILE, ...process.argv.slice(2)])
}

async function useScriptedModel(): Promise<void> {
  console.error('DEEPSEEK_API_KEY is not set, so the model is scripted: it gives every message the same answer.')
  const model = await ScriptedModel.start()
  model.keepsRequests = false
  model.unref()
  model.on('', says(SCRIPTED_ANSWER))
  Object.assign(process.env, model.env)
}
