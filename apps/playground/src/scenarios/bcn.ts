import { BcnServer, Dsh, runs, says } from '@workhitch/dsh-testkit'
import type { Scenario } from '../scenario.ts'

const QUESTION = 'What is 6 times 7? Ask the shell.'
const COMMAND = 'echo $((6 * 7))'

export const bcn: Scenario = {
  title: 'Avernet BCN',
  variables: ['BCN_ENDPOINT', 'BCN_BOT_NAME', 'BCN_ONBOARDING_TOKEN'],

  async play(say) {
    await using server = await BcnServer.start()
    await using dsh = await Dsh.start({ packages: ['bundle'], env: server.env() })
    dsh.model.on(QUESTION, runs(COMMAND), request => says(`The shell says ${request.toolResults.join().trim()}.`))
    say('DSH', await dsh.waitForLink('bcn'))
    say('server', `registered the Bot "${server.bot.name}" as ${server.bot.id}`)

    say('person', QUESTION)
    const run = await server.send(QUESTION)
    const { state } = await run.ended()

    for (const tool of run.tools) say(`tool ${tool.phase}`, JSON.stringify(tool.args ?? tool.result))
    say('Bot', run.reply)
    if (state !== 'final' || run.reply !== 'The shell says 42.')
      throw new Error("The shell's result did not come back.")
  },
}
