// A one-shot run takes no work, but its agent gets the workspace's tools, to create or look up a task.
import type { Context } from '@deepseek-ai/cordis'
import { describeError, LinkError } from '@workhitch/dsh-link'
import type { Row } from './config.ts'
import { CHECK_THE_SERVER, openServer, type Server, withRemedy } from './server.ts'
import { resolveSettings } from './settings.ts'

export async function lendTools(ctx: Context, row: Row): Promise<void> {
  try {
    const server: Server = openServer(ctx, row, await resolveSettings(ctx, row), (name, args, signal) =>
      server.client.callTool(name, ctx.workhitch.redact(args), { signal }),
    )
    ctx.effect(() => () => server.close())
    await server.client.connect()
  } catch (thrown) {
    const error = withRemedy(thrown)
    const remedy = (error instanceof LinkError && error.remedy) || CHECK_THE_SERVER
    ctx.workhitch.reportLink(row.id, { state: 'failed', cause: describeError(error), remedy })
  }
}
