import { perform, readView } from './api.js'
import { setPill, setText } from './dom.js'
import { networkPanel } from './network.js'

const REFRESH_MS = 250
const SCRIPTED = 'The model is scripted, and acts only on the examples. Set DEEPSEEK_API_KEY for a real one.'
const REAL = 'The model is real, and each run is billed to your DEEPSEEK_API_KEY.'

const find = selector => document.querySelector(selector)
const panels = []

function draw({ worker, networks }) {
  setPill(find('#worker-state'), worker.isRunning ? 'running' : 'stopped')
  setText(find('#model'), worker.isScripted ? SCRIPTED : REAL)
  setText(find('#log'), worker.log)
  setText(find('#power'), worker.isRunning ? 'Kill the worker' : 'Start the worker')
  find('#power').onclick = () => perform({ do: worker.isRunning ? 'kill-worker' : 'start-worker' }, find('#trouble'))

  for (const [index, network] of networks.entries()) {
    panels[index] ??= networkPanel(find('#networks'), network)
    panels[index](network)
  }
  find('main').hidden = false
}

async function refresh() {
  try {
    draw(await readView())
    setTimeout(() => void refresh(), REFRESH_MS)
  } catch (error) {
    setText(find('#trouble'), error.message)
    find('main').inert = true
  }
}

// Pasting the whole address over a part of it loads nothing by itself.
addEventListener('hashchange', () => location.reload())
await refresh()
