// The transport's part of `workhitch doctor`. It neither registers nor sends `bot.connect`: the first would use up the
// onboarding token, and the second would take the Bot's place, and its work.
import type { Exam, Verdict } from '@workhitch/dsh-core'
import { CHECK_THE_SERVER, locate, openBotSocket } from './bot.ts'
import { BotStore } from './bot-store.ts'
import { type Config, givenValues, isConfigured } from './config.ts'
import { checkBotName, usableToken } from './registration.ts'
import type { Server } from './server.ts'
import { parseSettings } from './settings.ts'

export function isOn({ ctx, config }: Exam<Config>): boolean {
  return isConfigured(ctx, givenValues(ctx, config))
}

export async function check(exam: Exam<Config>): Promise<void> {
  const { ctx, id, config, addSecret } = exam
  const settings = parseSettings(givenValues(ctx, config), id)
  const { server, stored } = await locate(ctx, { settings, store: new BotStore(ctx, settings), addSecret })
  await exam.check('address', CHECK_THE_SERVER, async () => {
    await (await openBotSocket(server, new AbortController().signal)).close()
    return `${server.endpoint.href} accepts a Bot's socket`
  })
  await exam.check('credential', `Correct the row "${id}"`, () =>
    stored ? `the Bot "${stored.botName}" is stored` : checkNewBot(exam, server),
  )
}

async function checkNewBot({ withheld }: Exam, server: Server): Promise<Verdict> {
  const { onboardingTokenRef, botName } = server.settings
  const promised = withheld.find(({ variable }) => variable === onboardingTokenRef)
  if (promised?.fault)
    throw Object.assign(new Error(`${onboardingTokenRef} ${promised.fault}`), {
      remedy: 'Get a new onboarding token from BCN',
    })
  if (!promised) await usableToken(server)
  checkBotName(botName)
  await server.store.checkWritable()
  return `the first start registers the Bot "${botName}", with ${onboardingTokenRef}`
}
