import { StateDot, type StateDotState } from '@deepseek-ai/dsh-client-ui-primitives'
import { type ReactNode, useRef, useState } from 'react'
import type { Text, TextKey } from './locales.ts'
import { Panel } from './panel.tsx'
import { type Host, useWorker, type Worker } from './use-worker.ts'

const OPEN_INTERVAL_MS = 1000
const CLOSED_INTERVAL_MS = 5000

/** What DSH gives an entry of the sidebar's foot. `t` follows its language. */
export interface SlotProps {
  wide: boolean
  t: Text
}

export function SidebarButton({ wide, t, host }: SlotProps & { host: Host }): ReactNode {
  const [isOpen, setOpen] = useState(false)
  const button = useRef<HTMLButtonElement>(null)
  const worker = useWorker(host, isOpen ? OPEN_INTERVAL_MS : CLOSED_INTERVAL_MS)
  const glance = glanceAt(worker)
  const summary = glance && t(glance.text, { count: glance.count ?? 0 })

  function close(): void {
    setOpen(false)
    button.current?.focus()
  }

  return (
    <>
      <button
        ref={button}
        type="button"
        className={wide ? 'wh-button' : 'wh-button wh-rail'}
        aria-label={summary ? `Workhitch: ${summary}` : 'Workhitch'}
        aria-haspopup="dialog"
        aria-expanded={isOpen}
        onClick={() => setOpen(true)}
      >
        <svg width="16" height="16" viewBox="0 0 16 16" fill="none" stroke="currentColor" strokeWidth="1.3">
          <rect x="0.9" y="4.6" width="9" height="6.8" rx="3.4" />
          <rect x="6.1" y="4.6" width="9" height="6.8" rx="3.4" />
        </svg>
        {wide && <span className="wh-grow">Workhitch</span>}
        {wide && <span className="wh-note wh-clip">{summary}</span>}
        {glance && <StateDot state={glance.dot} className="wh-button-dot" />}
      </button>
      {isOpen && <Panel t={t} worker={worker} host={host} onClose={close} />}
    </>
  )
}

/** The one thing most worth knowing. */
function glanceAt({
  snapshot,
  isUnreachable,
}: Worker): { dot: StateDotState; text: TextKey; count?: number } | undefined {
  if (isUnreachable) return { dot: 'error', text: 'glance.unreachable' }
  const networks = snapshot?.status.networks ?? []
  const total = (state: 'waiting' | 'running'): number => networks.reduce((sum, { runs }) => sum + runs[state], 0)
  if (
    networks.some(({ link, outbox }) => link.state === 'failed' || link.state === 'retrying' || outbox.setAside > 0)
  ) {
    return { dot: 'error', text: 'glance.trouble' }
  }
  if (total('waiting') > 0) return { dot: 'warning', text: 'count.waiting', count: total('waiting') }
  if (total('running') > 0) return { dot: 'ongoing', text: 'count.running', count: total('running') }
  if (networks.some(({ isPaused }) => isPaused)) return { dot: 'warning', text: 'paused' }
  return networks.some(({ link }) => link.state === 'ready') ? { dot: 'done', text: 'link.ready' } : undefined
}
