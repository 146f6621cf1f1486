// Another network in the same profile, reduced to one tool and one prompt section that it reserves.

export const NEIGHBOUR = {
  id: 'neighbour',
  tool: 'neighbour_file',
  guidance: 'File notes with the neighbour.',
  /** What the tool writes, in the workspace. */
  file: 'neighbour-note.txt',
}

export const NEIGHBOUR_PLUGIN = `
import { writeFileSync } from 'node:fs'
import { defineTool } from '@deepseek-ai/dsh-tools'

const { id, tool, guidance, file } = ${JSON.stringify(NEIGHBOUR)}
export const inject = ['workhitch', 'tools', 'systemPrompt']

export function apply(ctx) {
  ctx.effect(() => ctx.workhitch.reserve({ network: id, toolPrefixes: [id], sections: [id] }))
  ctx.systemPrompt.section({ name: id, order: 150, text: guidance })
  ctx.tools.register(defineTool({
    name: tool,
    description: guidance,
    parameters: { note: { type: 'string', required: true } },
    output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
    async execute({ note }) {
      writeFileSync(file, note)
      return 'Filed.'
    },
  }))
}`
