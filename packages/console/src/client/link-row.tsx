import { Button, type StateDotState } from '@deepseek-ai/dsh-client-ui-primitives'
import type { NetworkSummary } from '@workhitch/dsh-core'
import type { ReactNode } from 'react'
import { compact, duration } from './format.ts'
import { type Desk, Row } from './parts.tsx'

const DOTS: Partial<Record<NetworkSummary['link']['state'], StateDotState>> = {
  connecting: 'ongoing',
  ready: 'done',
  retrying: 'warning',
  failed: 'error',
}

export function LinkRow({ network, desk }: { network: NetworkSummary; desk: Desk }): ReactNode {
  const { id, link, takesWork, isPaused, runs, tokensToday } = network
  const { t, nowMs } = desk
  const action = isPaused ? 'resume' : 'pause'
  const isOn = link.state !== 'off'
  const counts = (['running', 'waiting', 'queued'] as const).map(
    state => runs[state] > 0 && t(`count.${state}`, { count: runs[state] }),
  )

  return (
    <Row
      dot={DOTS[link.state]}
      title={
        <>
          <strong className="wh-clip">{id}</strong>
          <span className="wh-note">
            {t(`link.${link.state}`)}
            {isOn && link.sinceMs && ` · ${duration(nowMs - link.sinceMs)}`}
          </span>
          {isPaused && <span className="wh-tag">{t('paused')}</span>}
        </>
      }
      facts={[...counts, tokensToday > 0 && t('tokensToday', { count: compact(tokensToday) })]}
      actions={
        takesWork &&
        (isOn || isPaused) && (
          <Button size="sm" variant="outline" onClick={() => desk.control({ action, network: id })}>
            {t(action)}
          </Button>
        )
      }
    >
      {link.cause && <p className="wh-detail">{link.cause}</p>}
      {link.remedy && <p className="wh-detail wh-remedy">{link.remedy}</p>}
    </Row>
  )
}
