import { perform } from './api.js'
import { button, composer, element, setPill, setText } from './dom.js'
import { threadCard } from './thread.js'

/** Adds a network's panel, and returns the function that brings it up to date. */
export function networkPanel(parent, { id, title, note, examples }) {
  const problem = element('p', { className: 'problem', role: 'alert' })
  const act = action => perform({ ...action, network: id }, problem)
  const send = text => act({ do: 'send', text })

  const link = element('span', { className: 'pill link', role: 'status' })
  const cutter = element('button', { className: 'fault' })
  const shortcuts = examples.map(({ label, prompt }) => button(label, () => send(prompt), { title: prompt }))
  const controls = element(
    'div',
    { className: 'panel' },
    element('div', { className: 'bar' }, element('h2', {}, title), link, cutter),
    element('p', { className: 'muted' }, note),
    element('div', { className: 'examples' }, ...shortcuts),
    composer('Write your own work', 'Send', send),
    problem,
  )
  const list = element('div', { className: 'threads' })
  parent.append(element('section', { ariaLabel: title }, controls, list))

  const cards = []
  return network => {
    setPill(link, network.link)
    setText(cutter, network.isCut ? 'Restore the link' : 'Cut the link')
    cutter.onclick = () => act({ do: network.isCut ? 'restore-link' : 'cut-link' })
    for (const [index, thread] of network.threads.entries()) {
      cards[index] ??= threadCard(list, { network: id, thread: index }, thread)
      cards[index](thread)
    }
  }
}
