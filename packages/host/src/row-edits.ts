// Cordis 4.0.1 stores a row's edited config on a wrapper of its fiber, and reloads the fiber itself when a service
// that it injects comes back. The row would then return to the config it booted with: an old `allowFrom`, say.
import type { Context, Fiber } from '@deepseek-ai/cordis'

/** Makes edits last, for this row and for every row that injects a service whose name has the prefix. */
export function keepRowEdits(ctx: Context, servicePrefix: string): void {
  const mendIfDependent = (fiber: Fiber): void => {
    if (Object.keys(fiber.inject).some(service => service.startsWith(servicePrefix))) shareConfig(fiber)
  }
  shareConfig(ctx.fiber)
  for (const runtime of ctx.registry.values()) for (const fiber of runtime.fibers) mendIfDependent(fiber)
  ctx.on('internal/plugin', mendIfDependent, { global: true })
}

/** An assignment to the wrapper reaches a setter that it inherits. This must outlast an unload, so it is no effect. */
function shareConfig(fiber: Fiber): void {
  let config: unknown = fiber._config
  Object.defineProperty(fiber, '_config', {
    get: () => config,
    set(edited: unknown) {
      config = edited
    },
  })
}
