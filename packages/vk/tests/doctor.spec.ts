import { Dsh, VkServer } from '@workhitch/dsh-testkit'
import { expect, it } from 'vitest'
import { commandIn } from '../../../apps/cli/tests/command.ts'

it('shows in doctor what is in order and what is not, and reads no event', async () => {
  await using server = await VkServer.start()
  await using dsh = await Dsh.create({ packages: ['bundle', 'vk'] })
  server.rights = ['messages']
  const env = { ...dsh.model.env, ...server.env(), VK_ALLOW_FROM: ' ', VK_USER_TOKEN: 'vk1.a.revoked-long-ago' }

  const report = await commandIn(dsh.home, { env }).json(['doctor'])

  expect(Object.fromEntries(report.findings.map(finding => [finding.subject, finding]))).toMatchObject({
    'vk community': { state: 'ok', detail: expect.stringContaining('Heron Club') },
    'vk Long Poll': { state: 'failed', remedy: expect.stringContaining('the manage right') },
    'vk senders': { state: 'warning', remedy: expect.stringContaining('Set VK_ALLOW_FROM') },
    'vk user token': { state: 'failed', remedy: expect.stringContaining('Set VK_USER_TOKEN') },
  })
  expect(JSON.stringify(report)).not.toContain(env.VK_USER_TOKEN)
  expect(server.longPoll.requested).toEqual([])
})
