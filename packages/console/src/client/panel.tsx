// Titles, causes and questions are others' text. They are only ever React children, never markup or an address.
import { Modal } from '@deepseek-ai/dsh-client-ui-primitives'
import { type ReactNode, useEffect, useRef, useState } from 'react'
import type { Snapshot } from '../panel-api.ts'
import { LinkRow } from './link-row.tsx'
import type { Text } from './locales.ts'
import { OutboxRow } from './outbox-row.tsx'
import { type Desk, Section } from './parts.tsx'
import { RunRow } from './run-row.tsx'
import type { Host, Worker } from './use-worker.ts'

interface Props {
  t: Text
  worker: Worker
  host: Host
  onClose: () => void
}

export function Panel({ t, worker: { snapshot, isUnreachable, send }, host, onClose }: Props): ReactNode {
  const [refusal, setRefusal] = useState<string>()
  const body = useRef<HTMLDivElement>(null)
  useEffect(() => body.current?.focus(), [])

  const desk: Desk = {
    t,
    nowMs: snapshot?.nowMs ?? 0,
    control(request) {
      setRefusal(undefined)
      send(request).catch((error: Error) => setRefusal(error.message))
    },
    showSession(id) {
      try {
        host.showSession(id)
        onClose()
      } catch {
        setRefusal(t('noSession'))
      }
    },
  }
  const alert = isUnreachable ? t('unreachable') : refusal

  return (
    <Modal open title="Workhitch" closeLabel={t('close')} className="wh-dialog" onClose={onClose}>
      {alert && (
        <p role="alert" className="wh-alert">
          {alert}
        </p>
      )}
      <div ref={body} tabIndex={-1} className="wh-body" data-stale={isUnreachable || undefined}>
        {snapshot && <Sections snapshot={snapshot} desk={desk} />}
      </div>
    </Modal>
  )
}

function Sections({ snapshot: { status, recentRuns, outbox }, desk }: { snapshot: Snapshot; desk: Desk }): ReactNode {
  const { t } = desk
  const { networks, openRuns } = status
  const total = (count: (network: (typeof networks)[number]) => number): number =>
    networks.reduce((sum, network) => sum + count(network), 0)
  const rowsOf = (runs: typeof openRuns): ReactNode[] =>
    runs.map(run => <RunRow key={run.number} run={run} desk={desk} />)

  return (
    <>
      <p className="wh-note">{t(`worker.${status.state}`, { profile: status.profile })}</p>
      <Section t={t} title="links">
        {networks.map(network => (
          <LinkRow key={network.id} network={network} desk={desk} />
        ))}
      </Section>
      <Section t={t} title="waiting" total={total(({ runs }) => runs.waiting)}>
        {rowsOf(openRuns.filter(run => run.state === 'waiting'))}
      </Section>
      <Section t={t} title="live" total={total(({ runs }) => runs.running + runs.queued)}>
        {rowsOf(openRuns.filter(run => run.state !== 'waiting'))}
      </Section>
      <Section t={t} title="outbox" total={total(({ outbox }) => outbox.pending + outbox.setAside)}>
        {outbox.map(entry => (
          <OutboxRow key={entry.id} entry={entry} desk={desk} />
        ))}
      </Section>
      <Section t={t} title="recent">
        {rowsOf(recentRuns)}
      </Section>
    </>
  )
}
