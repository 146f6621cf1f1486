// A build inlines other people's libraries, whose licences ask that their text goes wherever their code does.
import { globSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Options } from 'tsup'

const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/

/** Writes dist/LICENSES.txt, if anything from node_modules was inlined. */
export const inlinedLicenses: NonNullable<Options['esbuildPlugins']>[number] = {
  name: 'inlined-licenses',
  setup(build) {
    build.onEnd(({ metafile }) => {
      const inlined = Object.values(metafile?.outputs ?? {}).flatMap(output => Object.keys(output.inputs))
      const folders = new Set(inlined.flatMap(file => PACKAGE_FOLDER.exec(file)?.[0] ?? []))
      if (folders.size === 0) return
      mkdirSync('dist', { recursive: true })
      writeFileSync('dist/LICENSES.txt', Array.from(folders, noticeOf).sort().join('\n\n'))
    })
  },
}

function noticeOf(folder: string): string {
  const read = (file: string): string => readFileSync(join(folder, file), 'utf8')
  const { name, version, license } = JSON.parse(read('package.json')) as Record<string, string>
  const texts = globSync('{LICEN[CS]E,licen[cs]e,NOTICE}*', { cwd: folder }).map(read)
  return [`=== ${name} ${version} (${license}) ===`, ...texts].join('\n\n')
}
