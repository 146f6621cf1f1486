import type { Rounds } from './statistics.ts'

export interface Size {
  /** For measures that take milliseconds. */
  messages: Rounds
  /** For those that take about a second. */
  slow: Rounds
  conversationsAtOnce: number
  tasksAtOnce: number
  directories: number
  /** The larger payload. The smaller is a tenth of it. */
  payloadBytes: number
  /** The heap is also read at a tenth of them. */
  storedConversations: number
  storedUnderWeb: number
  pastRuns: number
}

const usual: Size = {
  messages: { warmUps: 20, samples: 30 },
  slow: { warmUps: 1, samples: 3 },
  conversationsAtOnce: 200,
  tasksAtOnce: 8,
  directories: 50,
  payloadBytes: 1_000_000,
  storedConversations: 1000,
  storedUnderWeb: 400,
  pastRuns: 10_000,
}

export const SIZES = {
  /** Shows that the benchmark runs. Its figures mean nothing. */
  tiny: {
    messages: { warmUps: 0, samples: 2 },
    slow: { warmUps: 0, samples: 1 },
    conversationsAtOnce: 4,
    tasksAtOnce: 2,
    directories: 2,
    payloadBytes: 10_000,
    storedConversations: 20,
    storedUnderWeb: 10,
    pastRuns: 100,
  },
  usual,
  full: {
    ...usual,
    messages: { warmUps: 20, samples: 80 },
    slow: { warmUps: 1, samples: 7 },
    directories: 200,
    storedConversations: 5000,
    storedUnderWeb: 1000,
    pastRuns: 100_000,
  },
} satisfies Record<string, Size>
