import type { StateDotState } from '@deepseek-ai/dsh-client-ui-primitives'
import type { RunState, RunSummary } from '@workhitch/dsh-core'
import type { ReactNode } from 'react'
import { compact, duration } from './format.ts'
import { type Desk, FinalButton, Row } from './parts.tsx'

const DOTS: Partial<Record<RunState, StateDotState>> = {
  running: 'ongoing',
  waiting: 'warning',
  completed: 'done',
  failed: 'error',
  interrupted: 'error',
}

export function RunRow({ run, desk }: { run: RunSummary; desk: Desk }): ReactNode {
  const { number, state, usage, delivery, startedAtMs, endedAtMs } = run
  const { t, nowMs } = desk
  const title = <bdi className="wh-clip">{run.title || run.conversation}</bdi>
  const tokens = usage.input + usage.output

  return (
    <Row
      dot={DOTS[state]}
      title={
        <>
          <span className="wh-note">#{number}</span>
          {/* A run that has not started may have no session yet. */}
          {startedAtMs === undefined ? (
            title
          ) : (
            <button type="button" className="wh-link" title={t('show')} onClick={() => desk.showSession(run.sessionId)}>
              {title}
            </button>
          )}
          {delivery !== 'none' && delivery !== 'delivered' && (
            <span className="wh-tag">{t(`delivery.${delivery}`)}</span>
          )}
        </>
      }
      facts={[
        run.network,
        t(`run.${state}`),
        tokens > 0 && t('tokens', { count: compact(tokens) }),
        endedAtMs
          ? t('ago', { time: duration(nowMs - endedAtMs) })
          : duration(nowMs - (startedAtMs ?? run.acceptedAtMs)),
      ]}
      actions={
        !endedAtMs && <FinalButton t={t} label="cancel" onConfirm={() => desk.control({ action: 'cancel', number })} />
      }
    >
      {run.waitingFor?.map((question, index) => (
        <p key={index} className="wh-detail wh-question">
          {question}
        </p>
      ))}
      {run.failure && <p className="wh-detail">{run.failure.message}</p>}
    </Row>
  )
}
