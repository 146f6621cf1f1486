/** An error and its causes as one sentence, with no stack trace. */
export function describeError(error: unknown): string {
  const parts: string[] = []
  for (
    let next = error;
    next !== undefined && parts.length < 5;
    next = next instanceof Error ? next.cause : undefined
  ) {
    // A host with several addresses fails with an AggregateError that has no message of its own.
    const source: unknown = next instanceof AggregateError && !next.message ? next.errors[0] : next
    parts.push(source instanceof Error ? source.message : String(source))
  }
  return parts.filter((part, index) => !parts.slice(0, index).some(earlier => earlier.includes(part))).join(': ')
}
