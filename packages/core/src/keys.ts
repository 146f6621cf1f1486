// A guard under a wrong key would silently be off, so such a key fails the link.
import { Config } from './config.ts'
import { FenceConfig } from './fence/config.ts'
import { Problem } from './problem.ts'

/** `rowKeys` are those of every network row. A network's own keys are that network's to judge. */
export function checkKeys(core: Config, row: object, rowKeys: string[]): void {
  const coreKeys = Object.keys(Config.dict ?? {})
  const fenceStrays = straysIn(core.fence, Object.keys(FenceConfig.dict ?? {})).map(key => `fence.${key}`)
  const [stray] = [...straysIn(core, coreKeys), ...fenceStrays]
  if (stray !== undefined) {
    const isMisplaced = spellingOf(stray, rowKeys) && !spellingOf(stray, coreKeys)
    throw new Problem(
      `the row "workhitch" has no key "${stray}"`,
      isMisplaced ? "Move it to each network's row" : "See the core's README, where fence.hide means hide under fence",
    )
  }
  for (const key of straysIn(row, rowKeys)) {
    const spelling = spellingOf(key, rowKeys)
    const remedy = spelling ? `Write it as ${spelling}` : spellingOf(key, coreKeys) && 'Move it to the row "workhitch"'
    if (remedy) throw new Problem(`its row has no key "${key}"`, remedy)
  }
}

function straysIn(given: object, known: string[]): string[] {
  return Object.keys(given).filter(key => !known.includes(key))
}

function spellingOf(typed: string, known: string[]): string | undefined {
  const plain = (key: string): string => key.toLowerCase().replaceAll(/[\s_-]/g, '')
  return known.find(key => plain(key) === plain(typed))
}
