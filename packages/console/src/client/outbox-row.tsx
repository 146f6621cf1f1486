import { Button } from '@deepseek-ai/dsh-client-ui-primitives'
import type { OutboxSummary } from '@workhitch/dsh-core'
import type { ReactNode } from 'react'
import { duration } from './format.ts'
import { type Desk, FinalButton, Row } from './parts.tsx'

export function OutboxRow({ entry, desk }: { entry: OutboxSummary; desk: Desk }): ReactNode {
  const { id: number, runNumber, setAside } = entry
  const { t, nowMs } = desk
  const isSetAside = setAside !== undefined

  return (
    <Row
      dot={isSetAside ? 'error' : 'warning'}
      title={
        <bdi className="wh-clip" title={entry.preview}>
          {runNumber === undefined
            ? t('messageTo', { conversation: entry.conversation })
            : t('endingOf', { number: runNumber })}
        </bdi>
      }
      facts={[
        entry.network,
        t(isSetAside ? 'delivery.set-aside' : 'delivery.pending'),
        duration(nowMs - entry.createdAtMs),
      ]}
      actions={
        <>
          {isSetAside && (
            <Button size="sm" variant="outline" onClick={() => desk.control({ action: 'retryDelivery', number })}>
              {t('retry')}
            </Button>
          )}
          <FinalButton t={t} label="drop" onConfirm={() => desk.control({ action: 'dropDelivery', number })} />
        </>
      }
    >
      {isSetAside && <p className="wh-detail">{setAside}</p>}
    </Row>
  )
}
