// 0.2 has no settings service, and wraps the fields that can be edited in place. These shapes are built by hand.
import { expect, it } from 'vitest'
import { deepSeekAccount, modelKeyNames } from '../src/provider.ts'

function hostWith(rows) {
  const services = {
    agentDefaultModel: { currentSelection: () => ({ provider: 'deepseek-official' }) },
    loader: { entries: () => rows },
  }
  return { reflect: { get: name => services[name] } }
}

it("reads the provider's account from its row", () => {
  const config = { baseURL: { get: () => 'http://127.0.0.1:1/v1' }, apiKeyEnv: 'TEAM_KEY' }
  const ctx = hostWith([{ options: { name: '@deepseek-ai/dsh-llm-deepseek' }, fiber: { config } }])

  expect(deepSeekAccount(ctx)).toEqual({ baseUrl: 'http://127.0.0.1:1/v1', keyName: 'TEAM_KEY' })
})

it('does not guess the public address when it cannot see the row', () => {
  expect(deepSeekAccount(hostWith([]))).toBeUndefined()
})

it("names the keys of the other adapter's providers", () => {
  const config = { providers: { one: { apiKeyEnv: 'ONE_KEY' }, keyless: {} } }
  const ctx = hostWith([{ options: { name: '@deepseek-ai/dsh-llm-pi-ai' }, fiber: { config } }])

  expect(modelKeyNames(ctx)).toEqual(['DEEPSEEK_API_KEY', 'ONE_KEY'])
})
