// The command's row inside DSH. It does its task, leaves the answer in a file, and ends the process.
import { writeFile } from 'node:fs/promises'
import { json } from 'node:stream/consumers'
import type { Context } from '@deepseek-ai/cordis'
import { readCredential, requestExit, whenBooted, writeCredential } from '@workhitch/dsh-host'
import { Redactor } from '@workhitch/dsh-link'
import { explain } from '../core.ts'
import { Examination } from './examination.ts'
import type { Answer, Order, SecretToStore } from './tasks.ts'

export const name = 'workhitch-command'
export const inject = ['agents', 'credentials']

export function apply(ctx: Context, order: Order): void {
  const unloading = new AbortController()
  const redactor = new Redactor()
  ctx.effect(() => () => unloading.abort())

  async function answer(): Promise<void> {
    await whenBooted(ctx)
    const outcome: Answer = await perform(ctx, order, redactor, unloading.signal).then(
      result => ({ result: result ?? null }),
      (error: unknown) => explain(error, 'Run "workhitch doctor"'),
    )
    await writeFile(order.answerPath, JSON.stringify(redactor.json(outcome)))
    requestExit(ctx)
  }
  // A boot that fails ends the process, and is reported by DSH.
  answer().catch(() => unloading.signal.aborted || requestExit(ctx, 1))
}

async function perform(ctx: Context, order: Order, redactor: Redactor, signal: AbortSignal): Promise<unknown> {
  switch (order.task) {
    case 'examine':
      return new Examination(ctx, order.given, redactor).checkAll()
    case 'login':
      return new Examination(ctx, order.given, redactor).login(order.given.id, { ...order.given, signal })
    case 'store':
      return store(ctx, (await json(process.stdin)) as SecretToStore[])
  }
}

async function store(ctx: Context, secrets: SecretToStore[]): Promise<string[]> {
  const leftOut: string[] = []
  for (const { name: credential, value, replaces } of secrets) {
    const stored = await readCredential(ctx, credential)
    if (stored === undefined || replaces) await writeCredential(ctx, credential, value)
    else if (stored !== value) leftOut.push(credential)
  }
  return leftOut
}
