import { randomUUID } from 'node:crypto'
import { dirname } from 'node:path'
import { describeContract } from '@workhitch/dsh-testkit/contract'
import { Board } from './board.ts'

async function start() {
  const server = await Board.start()
  const firstToken = server.token

  async function assign(text, thread) {
    const job = { id: randomUUID(), thread, from: 'ada', text }
    const answers = server.open(job)
    await server.publish(job)
    return {
      endings: () => Array.from(answers, answer => JSON.parse(answer.replace('"interrupted"', '"failed"'))),
      redeliver: () => server.publish(job),
      followUp: more => assign(more, thread),
    }
  }

  return {
    server,
    env: { JOB_BOARD_URL: server.url },
    credentials: { JOB_BOARD_TOKEN: server.token },
    sender: 'ada',
    assign: text => assign(text, randomUUID()),
    rows: settings => [{ id: 'job-board', config: settings }],
    refuseCredential(dsh) {
      server.replaceToken()
      return () => dsh.home.writeCredentials({ JOB_BOARD_TOKEN: server.token })
    },
    sendRubbish: () => Promise.all([null, 7, { id: '../7' }].map(entry => server.publish(entry))),
    secrets: () => [firstToken, server.token],
    received: () => server.calls.map(call => call.body).join('\n'),
  }
}

describeContract({ id: 'job-board', packages: ['core', dirname(import.meta.dirname)], start })
