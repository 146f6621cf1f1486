import { AgentRqServer, calls, Dsh, Person, ROOT_TOKEN, runs, says } from '@workhitch/dsh-testkit'
import type { Scenario } from '../scenario.ts'

const TASK = 'Write 6 times 7 into answer.txt.'
const COMMAND = 'echo $((6 * 7)) | tee answer.txt'

export const agentrq: Scenario = {
  title: 'AgentRQ',
  variables: ['AGENTRQ_WORKSPACE_MCP_URL'],

  async play(say) {
    await using server = await AgentRqServer.start()
    const person = await Person.signIn(server.url, ROOT_TOKEN, 'Do small sums.')
    await using dsh = await Dsh.start({ packages: ['bundle'], env: server.env() })
    dsh.model.on(
      TASK,
      ({ prompt }) => [
        runs(COMMAND),
        calls('mcp__agentrq__updateTaskStatus', { taskId: /Task id: (\w+)/.exec(prompt)?.[1], status: 'completed' }),
      ],
      ({ toolResults }) => says(`answer.txt now holds ${toolResults[0]?.trim()}.`),
    )
    say('DSH', await dsh.waitForLink('agentrq'))

    say('person', TASK)
    const task = await person.createTask(TASK, { title: 'A sum' })
    const [answer] = await task.reaches('completed')

    for (const { sender, text } of (await task.read()).messages) say(sender, text)
    if (answer !== 'answer.txt now holds 42.') throw new Error("The shell's result did not come back.")
  },
}
