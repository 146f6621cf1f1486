// rc.8 looks for a session's log with eight file operations in every project's folder, one after another, and does so
// three times for each new session. One look in each folder is enough to know that there is none.
// After a boot it also asks every stored session's folder for a file that is not there, in two operations each.
import { lstatSync, readdirSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { call, wrapService } from './wrap-service.ts'

interface LogStore {
  locate?(header: { id: string; cwd: string }): { kind: string; path: string } | undefined
}

export function shortenSessionSearches(ctx: Context): void {
  const answerAtOnce = (method: string, isAbsent: (store: LogStore, key: string) => boolean, answer?: false): void =>
    void ctx.effect(() =>
      wrapService(ctx, 'sessionPersistence', [method], (original, self, _name, args) =>
        isAbsent(self, args[0] as string) ? Promise.resolve(answer) : call(original[method], self, args),
      ),
    )
  answerAtOnce('loadStored', isSurelyUnstored)
  answerAtOnce('exists', (_store, path) => isMissing(path), false)
}

/** False for a path that cannot be looked at, so that DSH meets the error itself. */
export function isMissing(path: string): boolean {
  try {
    return !lstatSync(path, { throwIfNoEntry: false })
  } catch {
    return false
  }
}

/** Only for the layout `<root>/<project>/<session>/session.jsonl…`. Every other case is left to DSH. */
function isSurelyUnstored(store: LogStore, id: string): boolean {
  try {
    const log = store.locate?.({ id, cwd: '/project' })
    if (log?.kind !== 'jsonl' || !basename(log.path).startsWith('session.jsonl')) return false
    const [root, session] = [dirname(dirname(dirname(log.path))), basename(dirname(log.path))]
    const projects = readdirSync(root, { withFileTypes: true }).filter(entry => entry.isDirectory())
    return projects.every(({ name }) => isMissing(join(root, name, session)))
  } catch {
    return false
  }
}
