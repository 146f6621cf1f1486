const MAX_CAUSES = 5

/** An error and its causes as one line, with no stack trace and nothing that a terminal would act on. */
export function describeError(error: unknown): string {
  const parts: string[] = []
  let next = error
  for (let depth = 0; depth < MAX_CAUSES && next !== undefined && next !== null; depth++) {
    // A host with several addresses fails with an AggregateError that has no message of its own.
    const source: unknown = next instanceof AggregateError && !next.message ? (next.errors[0] ?? next) : next
    const part = messageOf(source)
      .split(/[\p{Cc}\p{Zl}\p{Zp}]/u)
      .map(line => line.trim())
      .filter(Boolean)
      .join(' ')
    if (part && !parts.some(earlier => earlier.includes(part))) parts.push(part)
    next = source instanceof Error ? source.cause : undefined
  }
  return parts.join(': ') || 'unknown error'
}

function messageOf(value: unknown): string {
  if (typeof value !== 'object' || value === null) return String(value)
  if ('message' in value && typeof value.message === 'string' && value.message) return value.message
  // Any other object may be a request, with its secrets.
  return value instanceof Error ? value.name : ''
}
