// A network's way to the interaction bridge, which may be missing from the profile, or come and go.
import type { Context } from '@deepseek-ai/cordis'
import type { Channel, Display } from '@workhitch/dsh-interactions'

export interface AttachedDisplay<Data> extends Channel<Data> {
  /** Resolves once a bridge that is present knows the display. Await it in `prepare`, so that no run begins before. */
  attached(): Promise<void>
}

/** The channel lasts until `detach`. While there is no bridge, nothing is waiting and every answer is `unknown`. */
export function attachDisplay<Data>(ctx: Context, display: Display<Data>): AttachedDisplay<Data> {
  let channel: Channel<Data> | undefined
  let isReady = false
  const fiber = ctx.inject(['workhitchInteractions'], scope => {
    scope.effect(() => {
      const own = (channel = scope.workhitchInteractions.attach(display))
      own.setReady(isReady)
      return () => own.detach()
    })
  })
  return {
    setReady(value) {
      isReady = value
      channel?.setReady(value)
    },
    answer: (...answer) => channel?.answer(...answer) ?? { status: 'unknown' },
    waiting: () => channel?.waiting() ?? [],
    async attached() {
      await fiber
    },
    detach: () => fiber.dispose(),
  }
}
