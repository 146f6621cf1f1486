// The part of the REST API with which a test acts as the person. It has one workspace and no rate limits.
import { sendJson } from '../server/http.ts'
import type { HttpHandler } from '../server/stand-in.ts'
import type { AgentRqServer } from './server.ts'
import type { Attachment, NewTask, Task } from './workspace.ts'

export const ROOT_TOKEN = 'stand-in-root-token'
const COOKIE = 'at=stand-in-session'

type Value = { value: string }
type Answer = [status: number, body?: unknown]

export function serveRest(server: AgentRqServer): void {
  const { workspace, prompts, routes } = server
  const workspacePath = `/workspaces/${workspace.id}`

  function route<Body>(method: string, path: string, act: (body: Body) => Answer): void {
    const handler: HttpHandler = ({ headers, body }, response) => {
      try {
        const [status, answer] = headers.cookie === COOKIE ? act(JSON.parse(body.toString() || '{}')) : [401]
        sendJson(response, status, answer ?? {})
      } catch {
        sendJson(response, 500, { error: { code: 500, message: 'internal server error' } })
      }
    }
    routes.set(`${method} /api/v1${path}`, handler)
  }

  function serveTask(task: Task): void {
    const path = `${workspacePath}/tasks/${task.id}`
    const change = <Body>(method: string, suffix: string, act: (body: Body) => unknown): void =>
      route<Body>(method, path + suffix, body => {
        if (!workspace.tasks.has(task.id)) return [404]
        return act(body) === false ? [410] : [200, { task }]
      })
    change('GET', '', () => {})
    change('DELETE', '', () => workspace.tasks.delete(task.id))
    change<{ response: { action: string; text?: string; attachments?: Attachment[] } }>('POST', '/respond', body =>
      workspace.respond(task, body.response.action, body.response.text, body.response.attachments),
    )
    change<{ status: Value }>('PATCH', '/status', body => workspace.setStatusAsPerson(task, body.status.value))
    change<{ assignee: Value }>('PATCH', '/assignee', body => workspace.assign(task, body.assignee.value))
    change<{ requestId: string; behavior: string }>('POST', '/permission', body =>
      prompts.decide(body.requestId, body.behavior),
    )
    change<{ requestId: string }>('POST', '/elicitation', ({ requestId, ...filled }) => prompts.fill(requestId, filled))
  }

  routes.set('POST /api/v1/auth/root/login', ({ body }, response) => {
    const { rootToken } = JSON.parse(body.toString()) as { rootToken: string }
    sendJson(response, rootToken === ROOT_TOKEN ? 200 : 401, {}, { 'set-cookie': `${COOKIE}; HttpOnly` })
  })
  route<{ workspace: { name: string; description: string } }>('POST', '/workspaces', body => {
    Object.assign(workspace, { name: body.workspace.name, mission: body.workspace.description })
    return [201, { workspace: { id: workspace.id } }]
  })
  route('GET', `${workspacePath}/token`, () => [200, { token: server.token }])
  route<{ task: NewTask }>('POST', `${workspacePath}/tasks`, body => {
    const task = workspace.create(body.task)
    serveTask(task)
    return [201, { task }]
  })
}
