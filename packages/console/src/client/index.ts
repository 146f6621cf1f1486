// The browser half: a button at the foot of DSH's sidebar, which opens the panel.
import type { Context } from '@deepseek-ai/cordis'
import { callHost, pageService, showSession } from '@workhitch/dsh-host/page'
import { createElement } from 'react'
import type { Snapshot } from '../panel-api.ts'
import { en, zh } from './locales.ts'
import css from './panel.css'
import { SidebarButton, type SlotProps } from './sidebar-button.tsx'
import type { Host } from './use-worker.ts'

const NAME = 'workhitch'
const SLOT = 'sidebar.footer.action'

export const inject = ['connection', 'locale', 'sessions', 'slots']

export function apply(ctx: Context): void {
  const slots = pageService(ctx, 'slots')
  const host: Host = {
    ask: (request, signal) => callHost(ctx, NAME, request, signal) as Promise<Snapshot>,
    showSession: id => showSession(ctx, id),
  }
  const Entry = (props: SlotProps): unknown => createElement(SidebarButton, { ...props, host })

  ctx.effect(() => pageService(ctx, 'locale').register(NAME, { en, zh }))
  ctx.effect(() => {
    const style = document.head.appendChild(Object.assign(document.createElement('style'), { textContent: css }))
    return () => style.remove()
  })
  slots.inject(SLOT, () => slots.register({ name: SLOT, id: NAME, locale: NAME }, Entry))
}
