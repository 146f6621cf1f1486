import type { ModelRequest, Step } from '@workhitch/dsh-testkit'

export interface Conversation {
  /** Calls back at the moment when the ending reaches the server, with the answer as the server holds it. */
  say(text: string, onEnding: (answer: string) => void): void
  /** Where the network is sent only the beginning of a long answer. */
  maxAnswerLength?: number
  /** What the model must do before it answers, where the network's instructions ask for something. */
  errand?(request: ModelRequest): Step | undefined
}

/** Whoever gives a worker its work. */
export interface FarSide extends AsyncDisposable {
  name: string
  /** The links that must be ready first. */
  links: string[]
  env: Record<string, string | undefined>
  hasFollowUps: boolean
  /** Where runs in one directory take turns: those over which work is spread to run side by side. */
  directories?: string[]
  /** Without an argument, work happens in the workspace itself. */
  open(directory?: string): Conversation
  /** Where an answered conversation is done and its agent released: one that stays open instead, its agent live. */
  openLasting?(): Conversation
}

/** Hears each call of a stand-in's method as it returns. The testkit's own waits only look every 5 ms. */
export function overhear<Owner extends Record<Method, (...args: never[]) => unknown>, Method extends string>(
  owner: Owner,
  method: Method,
  listener: (...args: Parameters<Owner[Method]>) => void,
): void {
  const original = owner[method]
  const overheard = (...args: Parameters<Owner[Method]>): unknown => {
    const result: unknown = Reflect.apply(original, owner, args)
    listener(...args)
    return result
  }
  Object.assign(owner, { [method]: overheard })
}
