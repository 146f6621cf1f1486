/**
 * Runs `work` under a signal that aborts when any of these does. Use it where one of them outlives many calls:
 * `AbortSignal.any` leaves some bookkeeping on the heap for each call, for as long as that signal lives.
 */
export async function withAnySignal<Result>(
  signals: AbortSignal[],
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const any = new AbortController()
  const follow = (): void => {
    const aborted = signals.find(signal => signal.aborted)
    if (aborted) any.abort(aborted.reason)
  }
  follow()
  for (const signal of signals) signal.addEventListener('abort', follow)
  try {
    return await work(any.signal)
  } finally {
    for (const signal of signals) signal.removeEventListener('abort', follow)
  }
}
