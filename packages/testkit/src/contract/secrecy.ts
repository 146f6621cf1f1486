// Promise 6: secrets stay home.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { fails, reportsToolResult, runs, says } from '../model/steps.ts'
import { type Case, completed, failed } from './cases.ts'
import type { World } from './world.ts'

const secretsOf = ({ far, dsh }: World): string[] => [...far.secrets(), dsh.model.apiKey]

/** Every file in the core's folder, SQLite's side files included. */
function journalBytes({ dsh }: World): string {
  const entries = readdirSync(join(dsh.home.path, 'workhitch'), { recursive: true, withFileTypes: true })
  const files = entries.filter(entry => entry.isFile())
  return files.map(file => readFileSync(join(file.parentPath, file.name), 'latin1')).join('\n')
}

/** Names the places where a secret is found. Each text is large, so a failure must not print it. */
function leaks(world: World, places: Record<string, string>): string[] {
  const all = { stderr: world.dsh.stderr, journal: journalBytes(world), network: world.far.received(), ...places }
  const secrets = secretsOf(world)
  return Object.entries(all).flatMap(([place, text]) => (secrets.some(secret => text.includes(secret)) ? place : []))
}

export function secretsStayHome(it: Case): void {
  it('has put no secret on stderr, in the journal, in a prompt or on the network', {}, async world => {
    const job = await world.assignWith(`Is ${secretsOf(world).join(' or ')} yours?`, says('A traceable answer.'))
    await job.ended()

    expect(journalBytes(world).includes(job.script.prompt), 'the search reads the journal').toBe(true)
    expect(world.far.received().includes('A traceable answer.'), 'the search reads the messages').toBe(true)
    expect(leaks(world, { prompts: world.dsh.model.requests.map(request => request.body).join('\n') })).toEqual([])
  })

  it('masks secrets that a tool prints, the model repeats or an error quotes', {}, async world => {
    const listed = secretsOf(world).join(' ')
    writeFileSync(join(world.dsh.workspace, 'planted.txt'), `Found ${listed}`)
    const inPieces = says(...(listed.match(/.{1,7}/g) ?? []))

    const echoed = await world.assign([inPieces, runs(`cat planted.txt # ${listed}`)], reportsToolResult())
    const quoted = await world.assign(fails(400, `Rejected ${listed}`))

    expect(await echoed.ended()).toEqual(completed('Found [redacted]'))
    expect(await quoted.ended()).toEqual(failed(/Rejected \[redacted\]/))
    expect(leaks(world, {})).toEqual([])
  })
}
