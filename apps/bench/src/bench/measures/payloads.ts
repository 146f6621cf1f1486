// Whether the time of a run grows faster than its text.
import { atMostTimes, type Figures } from '../figures.ts'
import type { Size } from '../sizes.ts'
import { alternate } from '../statistics.ts'
import { type Job, wholeMs } from '../stopwatch.ts'
import type { Worker } from '../workers.ts'

/** 100 bytes, and what the model streams at a time. */
const SENTENCE = ' The quick brown fox jumps over the lazy dog, and the five boxing wizards jump quickly after it too.'

const JOBS: Record<string, (sentences: number) => Job> = {
  message: sentences => ({ padding: SENTENCE.repeat(sentences) }),
  answer: sentences => ({ answer: ['Well.', ...Array<string>(sentences).fill(SENTENCE)] }),
}

export async function* payloads(product: Worker, { slow, payloadBytes }: Size): Figures {
  for (const [kind, jobOf] of Object.entries(JOBS)) {
    const timeOf = (bytes: number) => () => product.timeNew(jobOf(bytes / SENTENCE.length)).then(wholeMs)
    const [samples, baseline] = await alternate(slow, timeOf(payloadBytes), timeOf(payloadBytes / 10))
    const measure = `${product.side.name}: a whole run with a ${payloadBytes / 1e6} MB ${kind}, against a tenth of that`
    yield { measure, unit: 'ms', samples, baseline, target: atMostTimes(12) }
  }
}
