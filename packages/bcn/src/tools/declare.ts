import type { Context } from '@deepseek-ai/cordis'
import type { ToolDefinition } from '@deepseek-ai/dsh-tools'
import type { Role } from '../roles.ts'
import type { Routing } from '../routing.ts'
import type { Shelf } from '../shelf.ts'
import type { Uplink } from '../uplink.ts'
import { assignTask, completeTask } from './assign.ts'
import { route } from './route.ts'
import { ServerCalls } from './server-calls.ts'
import { cancelTask, taskStatus } from './supervise.ts'

/** The tools are bound to this row's runs, so a second Bot has its own under the same names. A worker gets none. */
export function declareTools(ctx: Context, rowId: string, uplink: Uplink, routings: Shelf<Routing>): void {
  const server = new ServerCalls(ctx, uplink)
  const declare = (role: Role, tools: ToolDefinition[]): unknown =>
    ctx.effect(() => ctx.workhitchTaskTools.declare({ network: rowId, roles: [role], tools }))
  declare('member', [route(server, routings)])
  declare('manager', [assignTask(server), taskStatus(server), cancelTask(server), completeTask(server)])
}
