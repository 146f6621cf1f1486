// SIGUSR1 makes a Node process open its inspector on loopback, which hands over the whole process.
// Landlock alone does not stop signals, so there the inspector is kept from opening.
import { createServer } from 'node:net'

const INSPECTOR_PORT = 9229

export class InspectorBlock {
  readonly #server = createServer(socket => socket.destroy())
    .on('error', () => {})
    .unref()

  /** Call it before each command: whoever held the port may have let go of it. */
  ensure(): void {
    // The listener stays for good, since without one the signal would from then on end the process.
    if (process.listenerCount('SIGUSR1') === 0) process.on('SIGUSR1', () => {})
    // For the other Node processes of this user, such as the npx that started DSH with the same environment.
    if (!this.#server.listening) this.#server.listen(INSPECTOR_PORT, '127.0.0.1')
  }

  async close(): Promise<void> {
    await new Promise(resolve => this.#server.close(resolve))
  }
}
