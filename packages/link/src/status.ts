/** The one visible state of a network's connection. Trouble always comes with its cause and a remedy. */
export type LinkStatus =
  | { state: 'off' | 'connecting' | 'ready'; cause?: string; remedy?: string }
  | { state: 'retrying' | 'failed'; cause: string; remedy: string }
