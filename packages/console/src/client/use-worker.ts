// The worker as the page last saw it. It is asked, not subscribed to: DSH's Web API gives a plugin calls but no stream.
import { useEffect, useRef, useState } from 'react'
import type { PanelRequest, Snapshot } from '../panel-api.ts'

const REPLY_TIMEOUT_MS = 10_000

export interface Host {
  ask(request: PanelRequest, signal: AbortSignal): Promise<Snapshot>
  showSession(id: string): void
}

export interface Worker {
  snapshot: Snapshot | undefined
  /** The last reading failed, so the snapshot may be out of date. */
  isUnreachable: boolean
  /** Rejects with the worker's reason. */
  send: (request: PanelRequest) => Promise<void>
}

export function useWorker(host: Host, intervalMs: number): Worker {
  const [snapshot, setSnapshot] = useState<Snapshot>()
  const [isUnreachable, setUnreachable] = useState(false)
  const latestRequest = useRef(0)

  async function send(request: PanelRequest): Promise<void> {
    const ticket = ++latestRequest.current
    const reply = await host.ask(request, AbortSignal.timeout(REPLY_TIMEOUT_MS))
    // A slow reading must not undo what a later control has shown.
    if (ticket === latestRequest.current) setSnapshot(reply)
  }

  useEffect(() => {
    let isReading = false
    function read(): void {
      if (isReading || document.hidden) return
      isReading = true
      send({ action: 'read' })
        .then(
          () => setUnreachable(false),
          () => setUnreachable(true),
        )
        .finally(() => (isReading = false))
    }
    read()
    const timer = setInterval(read, intervalMs)
    document.addEventListener('visibilitychange', read)
    return () => {
      clearInterval(timer)
      document.removeEventListener('visibilitychange', read)
    }
  }, [host, intervalMs])

  return { snapshot, isUnreachable, send }
}
