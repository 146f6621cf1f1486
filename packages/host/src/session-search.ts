// rc.8 looks for a session's log with eight file operations in every project's folder, one after another, and does so
// three times for each new session. One look in each folder is enough to know that there is none.
import { lstatSync, readdirSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { call, wrapService } from './wrap-service.ts'

interface LogStore {
  locate?(header: { id: string; cwd: string }): { kind: string; path: string } | undefined
}

export function shortenSessionSearches(ctx: Context): void {
  ctx.effect(() =>
    wrapService(ctx, 'sessionPersistence', ['loadStored'], (original, self, _name, args) =>
      isSurelyUnstored(self, args[0] as string) ? Promise.resolve(undefined) : call(original.loadStored, self, args),
    ),
  )
}

/** Only for the layout `<root>/<project>/<session>/session.jsonl…`. Every other case is left to DSH. */
function isSurelyUnstored(store: LogStore, id: string): boolean {
  try {
    const log = store.locate?.({ id, cwd: '/project' })
    if (log?.kind !== 'jsonl' || !basename(log.path).startsWith('session.jsonl')) return false
    const [root, session] = [dirname(dirname(dirname(log.path))), basename(dirname(log.path))]
    const projects = readdirSync(root, { withFileTypes: true }).filter(entry => entry.isDirectory())
    return projects.every(({ name }) => !lstatSync(join(root, name, session), { throwIfNoEntry: false }))
  } catch {
    return false
  }
}
