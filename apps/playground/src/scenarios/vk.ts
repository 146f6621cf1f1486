import { calls, Dsh, says, VkServer } from '@workhitch/dsh-testkit'
import type { Scenario } from '../scenario.ts'

const REQUEST = 'Announce on the wall that we meet on Friday.'
const POST = 'We meet on Friday at six.'

export const vk: Scenario = {
  title: 'A VK community',
  variables: ['VK_GROUP_TOKEN', 'VK_ALLOW_FROM'],
  cherryPicked: 'vk',

  async play(say) {
    await using server = await VkServer.start()
    await using dsh = await Dsh.start({ packages: ['bundle', 'vk'], env: server.env() })
    dsh.model.on(REQUEST, calls('vk_wall_post', { message: POST }), ({ toolResults }) =>
      says(toolResults.join().split('\n')[0] ?? ''),
    )
    say('DSH', await dsh.waitForLink('vk'))

    const chat = server.chats.direct(server.user)
    say('person', REQUEST)
    chat.write(REQUEST)
    const card = await chat.message()
    say('agent asks', `${card.text}\n${card.buttons.map(({ label }) => `[${label}]`).join(' ')}`)
    say('person', 'presses Allow once')
    chat.press(card, 'Allow once')

    say('agent', (await chat.message(1)).text)
    if (server.community.posts[0]?.message !== POST) throw new Error('The post is not on the wall.')
  },
}
