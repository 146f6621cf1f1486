// A person who runs the sign-in command and follows the address that it prints.
import { delimiter, join } from 'node:path'
import { localPackage, REPOSITORY_ROOT } from '../dsh/checkout.ts'
import type { Dsh } from '../dsh/dsh.ts'
import { type Exit, NodeProcess } from '../dsh/process.ts'
import type { OrgxMcpServer } from './mcp-server.ts'

/** A `PATH` on which a command finds `dsh`. */
export function pathWithDsh({ home }: Dsh): string {
  return [home.env.PATH, join(REPOSITORY_ROOT, 'node_modules/.bin')].join(delimiter)
}

/** `command` is the script and its first arguments. */
export async function signInToOrgx(
  dsh: Dsh,
  server: OrgxMcpServer,
  command = [join(localPackage('orgx-mcp').directory, 'dist/orgx-login.js')],
): Promise<Exit> {
  const env = { ...dsh.home.env, ...dsh.model.env, PATH: pathWithDsh(dsh), ORGX_MCP_URL: server.mcpUrl }
  await using login = new NodeProcess({ args: [...command, '--no-open'], cwd: dsh.workspace, env })
  const page = await login.waitForLine(`${server.url}/authorize?`)
  const [exit] = await Promise.all([login.exited(), fetch(page)])
  return exit
}
