// Secrets go to DSH's credentials, or to the worker's environment. They never go into an argument or a file of ours.
import type { SecretToStore } from '../inside/tasks.ts'
import { type Site, visit } from '../inside/visit.ts'
import type { Profile } from '../profile.ts'
import type { RunOptions } from '../programs.ts'
import { say, step } from '../terminal.ts'
import type { Answer } from './answers.ts'
import { credentialName } from './configure.ts'

/** In this environment DSH finds the secrets as if they were stored. */
export function environmentWith(profile: Profile, answers: Answer[]): NodeJS.ProcessEnv {
  const secrets = answers.filter(({ field }) => field.kind === 'secret')
  return Object.fromEntries(secrets.map(answer => [credentialName(profile, answer), answer.value]))
}

/** Also leaves this process's environment as the worker is to have it. */
export async function storeSecrets(
  site: Site,
  answers: Answer[],
  replacesAll: boolean,
  options: RunOptions,
): Promise<void> {
  const secrets = answers
    .filter(({ field }) => field.kind === 'secret')
    .map((answer): SecretToStore & { variable: string } => {
      const { variable } = answer.field
      const name = credentialName(site.profile, answer)
      // Other profiles may live on a stored key, and a provider shows a key only once.
      return { name, variable, value: answer.value, replaces: replacesAll || answer.isTyped || name !== variable }
    })
  const store = (): Promise<string[]> => visit(site, 'store', null, { ...options, input: JSON.stringify(secrets) })
  const leftOut =
    secrets.length > 0
      ? await step(`Storing ${secrets.map(({ name }) => name).join(', ')} in DSH's credentials`, store)
      : []

  for (const { name, variable } of secrets) {
    if (leftOut.includes(name))
      say(
        `DSH already holds another ${name}, which stays. The environment's serves while it is set; --replace-secrets stores it.`,
      )
    // The environment would hide a later change of the stored value.
    else delete process.env[variable]
  }
  for (const { field, value } of answers) if (field.kind === 'one-time') process.env[field.variable] = value
}
