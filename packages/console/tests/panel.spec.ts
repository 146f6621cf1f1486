import { once } from 'node:events'
import { request } from 'node:http'
import { text } from 'node:stream/consumers'
import { hold, runs, runsEscalated, says, until } from '@workhitch/dsh-testkit'
import { Chromium } from '@workhitch/dsh-testkit/browser'
import { afterEach, beforeAll, expect, it } from 'vitest'
import { startWorld } from '../../core/tests/world.ts'
import { en, zh } from '../src/client/locales.ts'
import { openPanel, openWebUi } from './web-ui.ts'

const MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'
const NEVER_ANSWERS = `export const apply = ctx =>
  void ctx.on('workhitch/approval', active => active.waitForPerson(new Promise(() => {})))`

let world, alpha, model, browser, page, panel

beforeAll(async () => {
  await using resources = new AsyncDisposableStack()
  const options = { profile: 'web', packages: ['core', 'console'], plugins: { silent: NEVER_ANSWERS } }
  world = resources.use(await startWorld({ ...options, networks: { alpha: {}, beta: {} } }))
  ;({ alpha, model } = world)
  browser = resources.use(await Chromium.start())
  page = await openWebUi(browser, world.dsh)
  panel = await openPanel(page)
  const kept = resources.move()
  return () => kept.disposeAsync()
})

afterEach(() => expect(browser.problems).toEqual([]))

const row = (section, text) =>
  panel.getByRole('region', { name: section }).getByRole('listitem').filter({ hasText: text })
const click = (within, name) => within.getByRole('button', { name, exact: true }).click()
const confirm = (within, name) => click(within, name).then(() => click(within, 'Confirm'))

it("shows a link's trouble with its cause and remedy, as text, and then its recovery", async () => {
  await world.beta.call('setStatus', { state: 'failed', cause: `refused: ${MARKUP}`, remedy: 'Set a new token' })

  await row('Links', 'Failed').waitFor()
  expect(await row('Links', 'beta').locator('p').allTextContents()).toEqual([`refused: ${MARKUP}`, 'Set a new token'])
  expect(await panel.locator('img, b').count()).toBe(0)
  await page.getByRole('button', { name: 'Workhitch: Needs attention' }).waitFor()

  await world.beta.call('setStatus', { state: 'ready' })
  await row('Links', /beta.*Ready/).waitFor()
})

it('shows a live run with its tokens, and cancels it on the second click', async () => {
  const gate = hold()
  const run = await alpha.submit(model.script(runs('true'), gate).prompt, { title: MARKUP })
  const live = row('Under way', MARKUP)
  await live.getByText('alpha · Running · 15 tokens').waitFor()

  await click(live, 'Cancel')
  expect((await alpha.call('operator', 'runs', { id: run.id }))[0].state).toBe('running')
  await click(live, 'Confirm')

  expect((await alpha.ending(run)).state).toBe('cancelled')
  await row('Recent runs', MARKUP).getByText('alpha · Cancelled').waitFor()
  expect(await panel.locator('img, b').count()).toBe(0)
})

it('holds the work of a paused network until it is resumed', async () => {
  await click(row('Links', 'alpha'), 'Pause')
  await row('Links', 'alpha').getByText('Paused').waitFor()
  const run = await alpha.submit('Wait for me', { title: 'Held' })
  await world.beta.answer('Carry on')
  await row('Under way', 'Held').getByText('alpha · Queued').waitFor()

  await click(row('Links', 'alpha'), 'Resume')

  expect((await alpha.ending(run)).state).toBe('completed')
})

it('shows what a waiting run has asked', async () => {
  await alpha.submit(model.script(runsEscalated('touch marker')).prompt, { title: 'Needs a yes' })
  const waiting = row('Waiting for a person', 'Needs a yes')

  expect(await waiting.locator('p').textContent()).toContain('touch marker')
  await page.getByRole('button', { name: 'Workhitch: 1 waiting' }).waitFor()
  await confirm(waiting, 'Cancel')
  await waiting.waitFor({ state: 'detached' })
})

it('retries one set-aside ending and drops another', async () => {
  alpha.onDelivery = () => ({ setAside: 'the thread is closed' })
  await alpha.submit(model.script(says('First.')).prompt)
  const entries = row('Outbox', 'the thread is closed')
  await entries.waitFor()
  await alpha.submit(model.script(says('Second.')).prompt)
  await entries.nth(1).waitFor()
  alpha.onDelivery = () => undefined
  const sentBefore = alpha.deliveries.length

  await confirm(entries.first(), 'Drop')
  await entries.nth(1).waitFor({ state: 'detached' })
  await click(entries, 'Retry')

  await panel.getByRole('region', { name: 'Outbox' }).waitFor({ state: 'detached' })
  expect(alpha.deliveries.slice(sentBefore).map(sent => sent.ending.text)).toEqual(['Second.'])
})

it("follows DSH's theme", async () => {
  const colour = () => row('Links', 'alpha').evaluate(item => getComputedStyle(item).color.match(/\d+/g).map(Number))
  expect(Math.max(...(await colour()))).toBeLessThan(64)

  await page.emulateMedia({ colorScheme: 'dark' })

  await until('light text', async () => Math.min(...(await colour())) > 192)
})

it("leads from a run to its session, where /workhitch works without the model's knowing", async () => {
  await alpha.answer(model.script(says('The report is in out.md.')).prompt, { title: 'Write the report' })
  await click(row('Recent runs', 'Write the report'), 'Write the report')
  await page.getByText('The report is in out.md.').waitFor()
  expect(await panel.count()).toBe(0)

  await page.getByRole('textbox').last().fill('/workhitch pause beta')
  await page.keyboard.press('Enter')

  await page.getByText('Paused beta.').waitFor()
  expect((await alpha.call('operator', 'status')).networks[1]).toMatchObject({ id: 'beta', isPaused: true })
  await alpha.call('operator', 'resume')
})

it("follows DSH's language", async () => {
  await page.getByRole('button', { name: 'Settings' }).click()
  await page.getByRole('button', { name: 'English' }).click()
  await page.getByText('中文').click()
  await page.keyboard.press('Escape')
  panel = await openPanel(page)

  await row('连接', 'alpha').getByRole('button', { name: '暂停' }).waitFor()
  expect(await row('最近的运行', 'Write the report').textContent()).toMatch(/已完成 · 15 token · \d+(秒|分钟)前/)
  const placeholders = texts => Object.entries(texts).map(([key, text]) => [key, text.match(/\{\w+\}/g)])
  expect(placeholders(zh)).toEqual(placeholders(en))
})

async function post(payload, headers) {
  const body = JSON.stringify({ type: 'client-request', rpcId: '1', method: 'call', payload })
  const options = { method: 'POST', headers: { 'content-type': 'application/json', ...headers } }
  const [response] = await once(request(new URL('/workhitch/call', page.url()), options).end(body), 'response')
  return { status: response.statusCode, text: await text(response) }
}

it.for([
  [{ host: 'rebound.example' }, 403],
  [{ origin: 'http://other.example' }, 403],
  [{ origin: 'http://127.0.0.1:1' }, 403],
  [{ origin: 'null' }, 403],
  [{ 'sec-fetch-site': 'cross-site' }, 403],
  [{ 'content-type': 'text/plain' }, 415],
])('refuses a control sent with %j', async ([headers, status]) => {
  const reply = await post({ action: 'pause', network: 'alpha' }, headers)

  expect(reply).toEqual({ status, text: expect.not.stringContaining('alpha') })
  expect((await alpha.call('operator', 'status')).networks[0].isPaused).toBe(false)
})

it.for([
  [null, 'missing required value'],
  [{ action: 'drain' }, 'expected'],
  [{ action: 'pause' }, 'expected'],
  [{ action: 'cancel', number: '1' }, 'expected'],
  [{ action: 'cancel', number: 999 }, 'There is no run 999.'],
])('answers the request %j with an error', async ([payload, message]) => {
  const { result } = JSON.parse((await post(payload)).text)

  expect(result).toMatchObject({ ok: false, error: { message: expect.stringContaining(message) } })
})

it('lists a long run among the recent ones, however many began after it', async () => {
  const gate = hold()
  const long = await alpha.submit(model.script([gate, says('At last.')]).prompt, { title: 'Long one' })
  await gate.reached()
  const refusal = { code: 'REFUSED', message: 'No.' }
  for (let count = 0; count < 25; count++) await world.beta.submit('Short', { refusal })
  const refusedAtMs = Date.now()
  await until('the clock to move', () => Date.now() > refusedAtMs)
  gate.release()
  await alpha.ending(long)

  const { recentRuns } = JSON.parse((await post({ action: 'read' })).text).result.value
  expect([recentRuns.length, recentRuns[0].title]).toEqual([20, 'Long one'])
})

it('says so when the worker has gone', async () => {
  await world.dsh.stop()

  expect(await panel.getByRole('alert').textContent()).toBe(zh.unreachable)
})
