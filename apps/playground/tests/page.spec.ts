import { once } from 'node:events'
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { get } from 'node:http'
import { join } from 'node:path'
import { reportsToolResult, runs, ScratchHome, ScriptedModel, until } from '@workhitch/dsh-testkit'
import { Chromium } from '@workhitch/dsh-testkit/browser'
import { beforeAll, describe, expect, it } from 'vitest'
import { leftovers, start } from './support.ts'

const NETWORKS = ['Avernet BCN', 'AgentRQ', 'OrgX']
const SUM = 'What is 6 times 7? Ask the shell.'
const MARKUP = '<img src="x" onerror="document.title = 1"><b>bold</b>'

let browser, home, playground, url, page

beforeAll(async () => {
  browser = await Chromium.start()
  return () => browser[Symbol.asyncDispose]()
})

async function openPlayground(env) {
  playground = start(home, env)
  url = new URL(await until('the address', () => /http:\S+(?=\n)/.exec(playground.stdout)?.[0]))
  page = await browser.open(url.href)
  await allReady()
}

async function closePlayground() {
  await page.close()
  await playground[Symbol.asyncDispose]()
  await home[Symbol.asyncDispose]()
}

const panel = name => page.getByRole('region', { name })
const press = (within, name) => within.getByRole('button', { name, exact: true }).click()
const linkIs = (name, state) => panel(name).locator(`.link[data-state="${state}"]`).waitFor()
const allReady = () => Promise.all(NETWORKS.map(name => linkIs(name, 'ready')))
const scratchWorkspace = () => join(home.env.TMPDIR, readdirSync(home.env.TMPDIR)[0], 'workspace')

/** The processes of slow jobs. */
const sleepers = () => leftovers(home).filter(pid => commandOf(pid) === 'sleep')
function commandOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/comm`, 'utf8').trim()
  } catch {
    return ''
  }
}

/** Resolves with the thread that the act opens. */
async function opening(name, act) {
  const threads = panel(name).locator('article')
  const older = await threads.count()
  await act(panel(name))
  const thread = threads.nth(-1 - older)
  await thread.waitFor()
  return thread
}

const example = (name, label) => opening(name, within => press(within, label))
const write = (name, text) =>
  opening(name, async within => {
    await within.getByLabel('Write your own work').fill(text)
    await press(within, 'Send')
  })

async function reply(thread, text) {
  await thread.getByLabel('Reply in this thread').fill(text)
  await press(thread, 'Reply')
}

/** Resolves with the agent's or the worker's last words. */
async function ending(thread, state = 'answered') {
  await thread.locator(`.pill[data-state="${state}"]`).waitFor()
  return (await thread.locator('.agent, .notice').allTextContents()).at(-1)
}

describe('with nothing configured', () => {
  beforeAll(async () => {
    home = new ScratchHome('workhitch')
    await openPlayground({ BCN_ENDPOINT: ' ' })
    return closePlayground
  })

  it('says that the model is scripted and how to join a network, and leaves the DSH home alone', async () => {
    expect(await panel('Worker').textContent()).toContain('The model is scripted')
    expect(playground.stdout).toContain('The model is scripted')
    expect(playground.stderr).toMatch(/BCN_ENDPOINT[^]*VK_GROUP_TOKEN/)
    expect(readdirSync(home.path)).toEqual([])
  })

  describe.each(NETWORKS)('on %s', name => {
    it('runs a command in the real shell', async () => {
      expect(await ending(await example(name, 'Shell command'))).toBe('The shell says 42.')
    })

    it('runs what needs approval only once it is allowed', async () => {
      const file = join(scratchWorkspace(), 'release.txt')
      rmSync(file, { force: true })
      for (const decision of ['Deny', 'Allow once']) {
        const thread = await example(name, 'Needs approval')
        expect(await thread.locator('.card').textContent()).toContain('asks for full access')
        await press(thread, decision)
        await ending(thread)
        expect(existsSync(file)).toBe(decision === 'Allow once')
      }
    })

    it('takes an option or own words as an answer, and shows markup as text', async () => {
      const picked = await example(name, 'Question')
      await picked.getByLabel('Production').check()
      await press(picked, 'Answer')
      expect(await ending(picked)).toBe('You chose: Production')

      const typed = await example(name, 'Question')
      await typed.getByLabel('Staging').check()
      await typed.getByLabel('Or in your own words').fill(MARKUP)
      await press(typed, 'Answer')
      expect(await ending(typed)).toBe(`You chose: ${MARKUP}`)
      expect(await page.locator('img, b').count()).toBe(0)
    })

    it('cancels a run, and with it its command', async () => {
      const thread = await example(name, 'Slow job')
      await until('the command', () => sleepers().length > 0)
      await press(thread, 'Cancel')

      await ending(thread, 'cancelled')
      await until('the command to end', () => sleepers().length === 0)
      expect(await thread.locator('.agent').count()).toBe(0)
    })
  })

  it.each(NETWORKS.slice(0, 2))('goes on in a thread of %s', async name => {
    const thread = await write(name, MARKUP)
    expect(await ending(thread)).toContain('I act only on the examples')
    await reply(thread, SUM)

    await thread.getByText('The shell says 42.').waitFor()
    expect(await thread.locator('.person').first().textContent()).toBe(MARKUP)
  })

  it('delivers answers that were made while the links were cut', async () => {
    const threads = []
    for (const name of NETWORKS) {
      const others = sleepers()
      threads.push(await example(name, 'Slow job'))
      await until('its command', () => sleepers().some(pid => !others.includes(pid)))
      await press(panel(name), 'Cut the link')
    }
    for (const name of NETWORKS) await linkIs(name, 'retrying')
    await press(panel('Avernet BCN'), 'Shell command')
    await panel('Avernet BCN').getByRole('alert').getByText('is not connected').waitFor()
    await until('the commands to end', () => sleepers().length === 0)
    for (const thread of threads) expect(await thread.locator('.agent').count()).toBe(0)

    for (const name of NETWORKS) await press(panel(name), 'Restore the link')

    for (const thread of threads) expect(await ending(thread)).toMatch(/^I finished at \d\d:/)
    await allReady()
  })

  it('after a kill, reports the begun run as interrupted and answers the queued one', async () => {
    const begun = []
    for (const name of NETWORKS) {
      begun.push(await example(name, 'Needs approval'))
      await begun.at(-1).locator('.card').waitFor()
    }
    const [chat] = begun
    await reply(chat, SUM)
    await chat.getByText(SUM).waitFor()
    const queued = [chat, await example('AgentRQ', 'Shell command'), await example('OrgX', 'Shell command')]
    await example('Avernet BCN', 'Slow job')
    await until('the command', () => sleepers().length > 0)

    await press(page, 'Kill the worker')
    await linkIs('OrgX', 'offline')
    // Left alone, it would sleep for twice as long.
    await until('the command to die with its worker', () => sleepers().length === 0, 5000)
    await press(page, 'Start the worker')

    for (const thread of begun) {
      expect(await thread.locator('.notice').textContent()).toContain('stopped during this run')
      expect(await thread.getByRole('button', { name: 'Allow once' }).count()).toBe(0)
    }
    for (const thread of queued) expect(await ending(thread)).toBe('The shell says 42.')
  })

  it('refuses a request without the token, for another host or from another origin', async () => {
    const authorization = `Bearer ${url.hash.slice(1)}`
    async function statusOf(headers, path = '/api/view') {
      const [response] = await once(get(new URL(path, url), { headers }), 'response')
      return response.resume().statusCode
    }

    expect(await statusOf({ authorization, origin: url.origin })).toBe(200)
    expect(await statusOf({})).toBe(401)
    expect(await statusOf({ authorization: 'Bearer guessed' })).toBe(401)
    expect(await statusOf({ authorization, host: `rebound.test:${url.port}` })).toBe(403)
    expect(await statusOf({ host: `127.0.0.1.rebound.test:${url.port}` }, '/')).toBe(403)
    expect(await statusOf({ authorization, origin: 'http://127.0.0.1:1' })).toBe(403)
    expect((await fetch(new URL('/api/actions', url), { method: 'POST', body: '{"do":"kill-worker"}' })).status).toBe(
      401,
    )
    expect((await fetch(new URL('/enter/guessed', url), { redirect: 'manual' })).headers.get('location')).toBe('/')

    await using stranger = await browser.open(url.origin)
    await stranger.getByText('Open the whole address').waitFor()
  })

  it.each([
    ['{', 400],
    ['{"do":"send","network":"bcn","text":" "}', 400],
    ['{"do":"send","network":"vk","text":"Hello"}', 409],
    ['{"do":"cancel","network":"bcn","thread":-1}', 409],
    ['{"do":"decide","network":"bcn","thread":0,"card":"none","allow":true}', 409],
  ])('refuses the action %s', async (body, status) => {
    const headers = { authorization: `Bearer ${url.hash.slice(1)}` }
    expect((await fetch(new URL('/api/actions', url), { method: 'POST', headers, body })).status).toBe(status)
  })

  it("follows the system's colour scheme, and has made no outside request", async () => {
    const backgroundIn = async colorScheme => {
      await page.emulateMedia({ colorScheme })
      return page.evaluate('getComputedStyle(document.body).backgroundColor')
    }

    expect([await backgroundIn('light'), await backgroundIn('dark')]).toEqual(['rgb(245, 246, 248)', 'rgb(17, 19, 23)'])
    expect(browser.problems).toEqual([])
  })

  it('removes its scratch home and every process on Ctrl-C', async () => {
    await example('Avernet BCN', 'Slow job')
    await until('the command', () => sleepers().length > 0)

    expect(await playground.stop('SIGINT')).toMatchObject({ code: 0 })

    expect(leftovers(home)).toEqual([])
    await page.getByText('The playground has ended').waitFor()
  })
})

it("uses the provider when the DSH home has a key, and keeps the user's secrets from it", async () => {
  await using provider = await ScriptedModel.start()
  await using cleanUp = new AsyncDisposableStack()
  home = new ScratchHome('workhitch')
  cleanUp.defer(closePlayground)
  const dshHome = join(home.userHome, 'dsh')
  for (const folder of ['.ssh', 'dsh']) mkdirSync(join(home.userHome, folder))
  writeFileSync(join(dshHome, '.env'), `DEEPSEEK_API_KEY=${provider.apiKey}\n`)
  const files = ['notes', '.ssh/key', 'dsh/journal'].map(file => join(home.userHome, file))
  for (const file of files) writeFileSync(file, `found ${file}\n`)
  const job = provider.script(runs(`cat ${files.join(' ')} 2>/dev/null; true`), reportsToolResult())
  await openPlayground({ ...provider.env, DEEPSEEK_API_KEY: undefined, DSH_HOME: dshHome })

  const answer = await ending(await write('Avernet BCN', job.prompt))

  expect(answer.trim()).toBe(`found ${files[0]}`)
  expect((await job.request()).headers.authorization).toBe(`Bearer ${provider.apiKey}`)
  expect(await panel('Worker').textContent()).toContain('The model is real')
  expect(await playground.stop()).toMatchObject({ code: 0, stdout: expect.not.stringContaining(provider.apiKey) })
})
