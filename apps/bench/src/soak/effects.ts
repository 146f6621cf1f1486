// The lines that runs leave in files: the only proof that a command was executed, and how often.
import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

const FILE = 'effects.log'

export interface Effect {
  /** `granted` is written by the command that needs an approval. */
  what: 'ran' | 'granted'
  job: string
  atMs: number
}

/** It has a time limit of its own, since a killed DSH does not take its commands along. */
export function commandFor(what: Effect['what'], job: string): string {
  return `echo ${what} ${job} \${EPOCHREALTIME:?} | timeout 20 tee -a ${FILE}`
}

export function readEffects(workspace: string): Effect[] {
  const lines = globSync(join(workspace, '**', FILE)).flatMap(path => readFileSync(path, 'utf8').split('\n'))
  return lines.filter(Boolean).map(line => {
    const [what, job = '', seconds] = line.split(' ')
    return { what: what as Effect['what'], job, atMs: Number(seconds) * 1000 }
  })
}
