import { Dsh } from '@workhitch/dsh-testkit'
import { atMostTimes, type Figures } from '../figures.ts'
import type { Size } from '../sizes.ts'
import { alternate, elapsedMs } from '../statistics.ts'

/** The testkit's compile cache would hide what the bundle costs to load. */
export const AS_INSTALLED = { NODE_COMPILE_CACHE: undefined }

export async function* unconfiguredBoot(tarballs: string[], { slow }: Size): Figures {
  await using installed = await Dsh.create({ tarballs, env: AS_INSTALLED })
  await using plain = await Dsh.create({ env: AS_INSTALLED })
  const bootMs = (dsh: Dsh) => () => elapsedMs(() => dsh.start()).finally(() => dsh.stop())
  const [samples, baseline] = await alternate(slow, bootMs(installed), bootMs(plain))
  const measure = 'Boot with the bundle and nothing configured, against DSH without it'
  yield { measure, unit: 'ms', samples, baseline, target: atMostTimes(1.1) }
}
