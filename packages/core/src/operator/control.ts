import { isOneShot } from '@workhitch/dsh-host'
import type { Surroundings } from '../surroundings.ts'
import type { Operator } from './model.ts'

/** Opens the control channel with the first link that is not off, and returns the function that closes it. */
export function offerControl(around: Surroundings, operator: Operator): () => Promise<void> {
  const { ctx, reporter } = around
  let opened: Promise<(() => void) | void> | undefined
  const stopListening = ctx.on('workhitch/link', (_id, { state }) => {
    if (opened || state === 'off' || isOneShot(ctx)) return
    opened = import('./control-server.ts')
      .then(({ serveControl }) => serveControl(around, operator))
      .catch((error: unknown) => reporter.fault('open the control channel of the workhitch command', error))
  })
  return async () => {
    stopListening()
    const close = await opened
    if (close) reporter.contain('close the control channel', close)
  }
}
