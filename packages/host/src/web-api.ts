// Calls from a plugin's browser half. They pass through DSH's own Web API, so its Host and Origin checks apply, and on
// 0.2 its sign-in. A plain route of rc.8's web server would get none of them.
import type { Context } from '@deepseek-ai/cordis'
import type { CallResult } from './page.ts'
import { requiredService } from './services.ts'

/** Answers `callHost(ctx, name, payload)`, in a profile that has the Web UI. A throw rejects that call. */
export function answerPage(ctx: Context, name: string, answer: (payload: unknown) => unknown): void {
  const resultOf = (payload: unknown): CallResult => {
    try {
      return { ok: true, value: answer(payload) }
    } catch (error) {
      return { ok: false, error: { code: 'internal', message: (error as Error).message, details: {} } }
    }
  }

  ctx.inject(['connection', 'webServer'], scope => {
    const connection = requiredService(scope, 'connection')
    if (!connection.fetch) {
      connection.rpc.handle(`/${name}`, async (_endpoint, payload) => resultOf(payload), { authority: 'loopback' })
      return
    }
    connection.fetch.register({
      path: `/api/${name}/call`,
      methods: ['POST'],
      requestBody: 'buffered',
      async fetch(request) {
        const call = (await request.json().catch(() => null)) as { rpcId?: unknown; payload?: unknown } | null
        if (!call) return new Response('the body is not JSON', { status: 400 })
        return Response.json({ type: 'server-response', rpcId: call.rpcId, result: resultOf(call.payload) })
      },
    })
  })
}
