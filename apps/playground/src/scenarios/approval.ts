import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { BcnServer, Dsh, runsEscalated, says } from '@workhitch/dsh-testkit'
import type { Scenario } from '../scenario.ts'

const REQUESTS = [
  { file: 'release.txt', decision: 'allow_once' },
  { file: 'surprise.txt', decision: 'deny' },
]

export const approval: Scenario = {
  title: 'Approvals on Avernet BCN',
  variables: [],

  async play(say) {
    await using server = await BcnServer.start()
    await using dsh = await Dsh.start({ packages: ['bundle'], env: server.env() })
    await dsh.waitForLink('bcn')

    for (const { file, decision } of REQUESTS) {
      const prompt = `Create ${file}, with full access.`
      dsh.model.on(prompt, runsEscalated(`touch ${file}`), ({ toolResults }) =>
        says(toolResults.join().includes('rejected') ? 'You said no, so I left it.' : `I created ${file}.`),
      )
      say('person', prompt)
      const run = await server.send(prompt)
      const card = await server.interactions.card(run)
      const { title, command } = card.payload
      say('Bot asks', `${String(title)} $ ${String(command)}`)
      say('person', decision)
      await card.decide(decision)

      const { state, text } = await run.ended()
      say('Bot', text)
      if (state !== 'final' || existsSync(join(dsh.workspace, file)) !== (decision === 'allow_once')) {
        throw new Error(`The decision "${decision}" was not followed.`)
      }
    }
  },
}
