import { calls, Dsh, OrgxGateway, OrgxMcpServer, says, uses } from '@workhitch/dsh-testkit'
import type { Scenario } from '../scenario.ts'

const TITLE = 'Search OrgX for the release plan, and note what you find in notes.md'
const ANSWER = 'I have noted the release plan in notes.md.'

export const orgx: Scenario = {
  title: 'OrgX',
  variables: [
    'ORGX_API_KEY',
    'ORGX_WORKSPACE_ID',
    'ORGX_INSTALLATION_ID',
    'ORGX_WORKSPACE_ROOT',
    'ORGX_DEEPSEEK_HOST_ACCESS_ACK',
  ],

  async play(say) {
    await using gateway = await OrgxGateway.start()
    await using mcp = await OrgxMcpServer.start()
    await using dsh = await Dsh.create({ packages: ['bundle'], env: { ...gateway.env(), ...mcp.env() } })
    await dsh.start({ env: { ORGX_WORKSPACE_ROOT: dsh.workspace } })
    dsh.model.on(
      TITLE,
      calls('mcp__orgx__orgx_search', { query: 'the release plan' }),
      request => calls('write', { file_path: 'notes.md', content: request.toolResults.join() }),
      [says(ANSWER), uses({ input: 900, output: 12 })],
    )
    for (const link of ['orgx-mcp', 'orgx-peer']) say('DSH', await dsh.waitForLink(link))

    say('dispatch', TITLE)
    const run = gateway.dispatch(TITLE)
    const { outcome_kind, tokens_used } = await run.event('receipt')

    for (const step of run.steps) say(step.kind, step.summary)
    say('receipt', `${outcome_kind}, ${tokens_used} tokens`)
    if (outcome_kind !== 'awaiting_review' || run.text !== ANSWER || mcp.toolCalls.length !== 1) {
      throw new Error('The dispatch did not end in a receipt for finished work.')
    }
  },
}
