// The secrets of the host itself. Networks add theirs when they learn them.
import type { Context } from '@deepseek-ai/cordis'
import { modelKeyNames, onCredentialChange, readCredential } from '@workhitch/dsh-host'
import type { Redactor } from '@workhitch/dsh-link'

const SECRET_NAME = /(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASS(WORD|PHRASE)?|MNEMONIC|NSEC)$/i
/** A name is only a hint, and a short value under it is more often a placeholder word than a secret. */
const MIN_LENGTH = 12

export async function learnHostSecrets(ctx: Context, redactor: Redactor): Promise<void> {
  const modelKeys = modelKeyNames(ctx)
  const learn = (name: string, value = ''): void => {
    if ((SECRET_NAME.test(name) || modelKeys.includes(name)) && value.length >= MIN_LENGTH) redactor.add(value)
  }
  // An unreadable credential cannot leak, and whoever needs it reports the failure.
  const learnStored = (name: string): Promise<void> =>
    readCredential(ctx, name).then(
      value => learn(name, value),
      () => {},
    )
  for (const [name, value] of Object.entries(process.env)) learn(name, value)
  onCredentialChange(ctx, name => void learnStored(name))
  await Promise.all(modelKeys.map(learnStored))
}
