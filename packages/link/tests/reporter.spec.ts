import { expect, it, onTestFinished, vi } from 'vitest'
import { Redactor, Reporter } from '../src/index.ts'

it.each([
  [{ state: 'ready' }, 'net is ready'],
  [{ state: 'ready', cause: 'it has no shell' }, 'net is ready: it has no shell.'],
  [{ state: 'ready', remedy: 'add a sender' }, 'net is ready. Add a sender.'],
  [{ state: 'failed', cause: 'it was refused.', remedy: 'set a token' }, 'net is failed: it was refused. Set a token.'],
])('prints the link state %j as whole sentences', (status, line) => {
  const print = vi.spyOn(console, 'error').mockImplementation(() => {})
  onTestFinished(() => print.mockRestore())

  new Reporter(new Redactor()).link('net', status)

  expect(print.mock.calls).toEqual([['workhitch: %s', line]])
})
