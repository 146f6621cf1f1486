// Three windows on the core's status model: a panel in the Web UI, a slash command, and a port for monitoring.
import type { Context } from '@deepseek-ai/cordis'
import type {} from '@deepseek-ai/dsh-commands'
import type {} from '@workhitch/dsh-core'
import { answerPage } from '@workhitch/dsh-host'
import { slashCommand } from './command.ts'
import type { Config } from './config.ts'
import { openMonitorPort } from './monitor/port.ts'
import { answerPanel } from './panel-api.ts'

export { Config } from './config.ts'

export const name = 'workhitch-console'
export const inject = ['workhitch']

export function apply(ctx: Context, config: Config): void {
  const { operator } = ctx.workhitch
  answerPage(ctx, 'workhitch', request => answerPanel(operator, request))
  ctx.inject(['commands'], scope => void scope.commands.register(slashCommand(operator)))
  openMonitorPort(ctx, config)
}
