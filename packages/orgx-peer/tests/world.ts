import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { DISK_PLUGIN, Dsh, OrgxGateway, OrgxMcpServer } from '@workhitch/dsh-testkit'
import { afterAll, afterEach, beforeAll, expect } from 'vitest'

const QUICK = { id: 'orgx-peer', config: { presenceIntervalMs: 1000 } }

/** One worker and its stand-ins for a whole file. `prepare` runs before DSH starts, and may return more variables. */
export function useWorld({ rows = [QUICK], profile, prepare } = {}) {
  const resources = new AsyncDisposableStack()
  const world = {
    /** A new directory below the root. */
    repo(name) {
      mkdirSync(join(world.root, name), { recursive: true })
      return join(world.root, name)
    },
    /** Dispatches a scripted job. */
    dispatch(steps, task, frame) {
      const job = world.dsh.model.script(...steps)
      return { job, run: world.gateway.dispatch(job.prompt, task, frame) }
    },
  }
  beforeAll(async () => {
    const gateway = (world.gateway = resources.use(await OrgxGateway.start()))
    const mcp = (world.mcp = resources.use(await OrgxMcpServer.start()))
    const dsh = (world.dsh = resources.use(
      await Dsh.create({ packages: ['bundle'], profile, rows, plugins: { disk: DISK_PLUGIN } }),
    ))
    mkdirSync((world.root = join(dsh.home.root, 'root')))
    await dsh.start({
      env: { ...gateway.env(), ...mcp.env(), ORGX_WORKSPACE_ROOT: world.root, ...(await prepare?.(world, resources)) },
    })
    await dsh.waitForLink('orgx-peer')
  })
  afterEach(() => expect(world.gateway.violations).toEqual([]))
  afterAll(() => resources.disposeAsync())
  return world
}
