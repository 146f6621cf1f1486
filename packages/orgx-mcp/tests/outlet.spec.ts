import { Redactor } from '@workhitch/dsh-link'
import { expect, it } from 'vitest'
import { Outlet } from '../src/outlet.ts'

it('masks the tokens in use and their recent forerunners, and forgets those of long ago', () => {
  const redactor = new Redactor()
  const workhitch = { addSecret: secret => redactor.add(secret), reserve: () => () => {} }
  const ctx = { inject: (_names, use) => use({ workhitch, effect: start => start() }), emit() {} }
  const outlet = new Outlet(ctx, 'orgx-mcp')
  redactor.add('also-known:0')
  outlet.addSecret('also-known:0')

  for (let hour = 1000; hour < 2000; hour++) {
    outlet.addSecret('still:in-use')
    outlet.addSecret(`token:${hour}`)
  }

  const cause = 'token:1000 token:1990 token:1999 still:in-use'
  outlet.show({ state: 'retrying', cause }, { quietly: true })
  const masked = 'token:1000 [redacted] [redacted] [redacted]'
  expect([outlet.status.cause, redactor.text(cause)]).toEqual([masked, masked])
  expect(redactor.text('also-known:0')).toBe('[redacted]')
})
