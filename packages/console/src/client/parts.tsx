// What the panel's rows share.
import { Button, StateDot, type StateDotState } from '@deepseek-ai/dsh-client-ui-primitives'
import { type ReactNode, useState } from 'react'
import type { PanelRequest } from '../panel-api.ts'
import type { Text, TextKey } from './locales.ts'

export interface Desk {
  t: Text
  nowMs: number
  control(request: PanelRequest): void
  showSession(id: string): void
}

interface SectionProps {
  t: Text
  title: TextKey
  /** How many there are, where only the first are listed. */
  total?: number
  children: ReactNode[]
}

/** Left out while it is empty. */
export function Section({ t, title, total = 0, children }: SectionProps): ReactNode {
  if (children.length === 0 && total === 0) return null
  return (
    <section aria-label={t(title)}>
      <h3>{t(title)}</h3>
      <ul>
        {children}
        {total > children.length && <li className="wh-note">{t('more', { count: total - children.length })}</li>}
      </ul>
    </section>
  )
}

interface RowProps {
  /** Grey if there is none. */
  dot: StateDotState | undefined
  title: ReactNode
  /** False and empty ones are left out. */
  facts: (string | false | undefined)[]
  actions?: ReactNode
  children?: ReactNode
}

export function Row({ dot, title, facts, actions, children }: RowProps): ReactNode {
  return (
    <li>
      <div className="wh-row">
        {dot ? <StateDot state={dot} /> : <span className="wh-grey-dot" />}
        <div className="wh-grow wh-title">{title}</div>
        <span className="wh-note">{facts.filter(Boolean).join(' · ')}</span>
        {actions}
      </div>
      {children}
    </li>
  )
}

/** Takes two clicks, since rows move as runs come and go and the act cannot be undone. */
export function FinalButton({ t, label, onConfirm }: { t: Text; label: TextKey; onConfirm: () => void }): ReactNode {
  const [isArmed, setArmed] = useState(false)
  return (
    <Button
      size="sm"
      variant={isArmed ? 'primary' : 'outline'}
      onBlur={() => setArmed(false)}
      onMouseLeave={() => setArmed(false)}
      onClick={() => {
        if (isArmed) onConfirm()
        setArmed(!isArmed)
      }}
    >
      {t(isArmed ? 'confirm' : label)}
    </Button>
  )
}
