import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DSH_ENTRY, linkIntoProfile, ScratchHome } from '@workhitch/dsh-testkit'
import { expect, it } from 'vitest'
import { commandIn } from './command.ts'

const SECRETS = { DEEPSEEK_API_KEY: 'sk-a-provider-key', HTTPS_PROXY: 'http://ada:a-proxy-password@127.0.0.1:1' }

async function unit(...args) {
  await using home = new ScratchHome()
  const dshHome = join(home.root, '100% "odd" <&> $HOME')
  linkIntoProfile(join(dshHome, 'profiles/web'), [])
  writeFileSync(join(dshHome, 'profiles/web/cordis.patch.yml'), '- { id: workhitch, config: { cwd: /srv/shop } }')
  const ended = await commandIn(home).run(['service', '--profile', 'web', ...args], { ...SECRETS, DSH_HOME: dshHome })
  expect(ended).toMatchObject({ code: 0, stderr: expect.stringContaining('HTTPS_PROXY may hold a password') })
  expect(ended.stdout).not.toMatch(/a-provider-key|a-proxy-password/)
  return ended.stdout.replaceAll(home.root, '/root').split('\n')
}

it('prints a systemd unit that drains on a stop, and in which odd paths stay text', async () => {
  expect(await unit('--for', 'systemd', '--', '--host', '$X')).toEqual(
    expect.arrayContaining([
      `ExecStart="${process.execPath}" "${DSH_ENTRY}" "--profile" "web" "--no-open" "--host" "$$X"`,
      expect.stringMatching(/^ExecStop=-".*workhitch.js" "drain" "--profile" "web"$/),
      'Environment="DSH_HOME=/root/100%% \\"odd\\" <&> $HOME"',
      'WorkingDirectory=/root/100%% "odd" <&> $HOME/profiles/web',
      'Restart=on-failure',
    ]),
  )
})

it('prints a launchd job in which odd paths stay text', async () => {
  expect(await unit('--for', 'launchd')).toContain(
    '    <key>DSH_HOME</key><string>/root/100% "odd" &#60;&#38;&#62; $HOME</string>',
  )
})
