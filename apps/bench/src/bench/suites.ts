// Which measures apply to which network. Each suite starts and stops its own processes.
import type { FarSide } from './far-sides/far-side.ts'
import { agentRq, bcn, orgx, vk } from './far-sides/networks.ts'
import type { Figures } from './figures.ts'
import { latency, manyDirectories, queue, throughput } from './measures/against-bare.ts'
import { memoryOf, processPerTask } from './measures/against-processes.ts'
import { unconfiguredBoot } from './measures/boot.ts'
import { growth } from './measures/growth.ts'
import { payloads } from './measures/payloads.ts'
import type { Size } from './sizes.ts'
import { startBare, Worker } from './workers.ts'

/** The paths of the tarballs. */
export interface Release {
  bundle: string
  vk: string
}

const start = (side: FarSide, ...tarballs: string[]): Promise<Worker> => Worker.start([side], { tarballs })

export const SUITES: Record<string, (release: Release, size: Size) => Figures> = {
  async *bcn({ bundle }, size) {
    await using product = await start(await bcn(), bundle)
    await using bare = await startBare(product)
    yield* latency(product, bare, size)
    yield* throughput(product, bare, size)
    yield* payloads(product, size)
  },
  async *orgx({ bundle }, size) {
    await using product = await start(await orgx(), bundle)
    await using bare = await startBare(product)
    const unusedMib = await memoryOf(product, size)
    yield* latency(product, bare, size)
    yield* processPerTask(product, bare, unusedMib, size)
    await bare.side.reset()
    yield* throughput(product, bare, size)
    yield* payloads(product, size)
    yield* manyDirectories(product, bare, size)
  },
  // Its server hands out one task at a time, so there is no throughput to measure.
  async *agentrq({ bundle }, size) {
    await using product = await start(await agentRq(), bundle)
    await using bare = await startBare(product)
    yield* latency(product, bare, size)
    yield* queue(product, bare, size)
    yield* payloads(product, size)
  },
  // VK takes 20 short messages a second, which settles both throughput and payloads.
  async *vk(release, size) {
    await using product = await start(await vk(), release.bundle, release.vk)
    await using bare = await startBare(product)
    yield* latency(product, bare, size)
  },
  growth: ({ bundle }, size) =>
    growth({ profile: 'base', tarballs: [bundle], startSides: () => Promise.all([bcn(), orgx(), agentRq()]) }, size),
  async *web({ bundle }, size) {
    const smaller = { ...size, storedConversations: size.storedUnderWeb }
    const figures = growth({ profile: 'web', tarballs: [bundle], startSides: async () => [await bcn()] }, smaller)
    for await (const figure of figures) yield { ...figure, measure: `${figure.measure}, under \`web\`` }
  },
  boot: ({ bundle }, size) => unconfiguredBoot([bundle], size),
}
