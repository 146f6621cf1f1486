import { describeError } from '@workhitch/dsh-link'

/** Trouble that the operator can mend. */
export class Problem extends Error {
  readonly remedy: string

  constructor(message: string, remedy: string, options?: ErrorOptions) {
    super(message, options)
    this.remedy = remedy
  }
}

/** Reads `remedy` by name, since a network's errors come from its own copy of a class. */
export function explain(error: unknown, fallbackRemedy: string): { cause: string; remedy: string } {
  const remedy = error instanceof Error && 'remedy' in error ? error.remedy : undefined
  return { cause: describeError(error), remedy: typeof remedy === 'string' ? remedy : fallbackRemedy }
}
