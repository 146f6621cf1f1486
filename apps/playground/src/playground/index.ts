// Serves the playground until it is interrupted, and leaves nothing behind.
import open from 'open'
import { interruption } from '../interruption.ts'
import { networks } from '../networks/index.ts'
import { servePage } from './server.ts'
import { Stage } from './stage.ts'
import type { Surroundings } from './worker.ts'

export async function runPlayground(surroundings: Surroundings): Promise<void> {
  const interrupted = interruption()
  await using stage = await Stage.create(networks, surroundings)
  await using page = await servePage(stage)
  stage.worker.start()

  const model = stage.worker.isScripted ? 'scripted, because DEEPSEEK_API_KEY is not set' : 'real, and uses your key'
  console.log(`\nThe model is ${model}. Open this address, and press Ctrl-C to end:\n\n  ${page.url}\n`)
  if (process.stdout.isTTY) {
    // Without a browser on this machine, the printed address serves.
    const opener = await open(page.singleUseUrl).catch(() => undefined)
    opener?.on('error', () => {})
  }
  await interrupted
}
