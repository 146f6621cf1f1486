// For what DSH offers no event: the class of a service is wrapped, which also covers a preset's own instance.
import type { Context } from '@deepseek-ai/cordis'

type Method = (this: object, ...args: never[]) => unknown
type Methods = Record<string, Method>
export type Restore = () => void

export function call(method: Method | undefined, self: object, args: unknown[]): unknown {
  return Reflect.apply(method as Method, self, args)
}

/** Wraps the class that defines the first of the methods, for the present provider of a service and any later one. */
export function wrapService<Name extends string>(
  ctx: Context,
  service: string,
  names: readonly [Name, ...Name[]],
  around: (original: Partial<Record<Name, Method>>, self: object, name: Name, args: unknown[]) => unknown,
): Restore {
  const originals = new Map<Methods, Partial<Record<Name, Method>>>()
  const wrap = (instance: unknown): void => {
    let owner = instance as Methods | null | undefined
    while (owner && !Object.hasOwn(owner, names[0])) owner = Object.getPrototypeOf(owner) as Methods | null
    if (!owner || originals.has(owner)) return
    const original: Partial<Record<Name, Method>> = {}
    originals.set(owner, original)
    for (const name of names) {
      original[name] = owner[name]
      owner[name] = function (...args) {
        return around(original, this, name, args)
      }
    }
  }
  wrap(ctx.get(service))
  const wrapIfOurs = (name: string, instance: unknown): void => (name === service ? wrap(instance) : undefined)
  // Global, to hear of a provider inside an isolated preset too.
  const stopListening = ctx.on('internal/service', wrapIfOurs, { global: true })
  return () => {
    stopListening()
    for (const [owner, original] of originals) Object.assign(owner, original)
  }
}
