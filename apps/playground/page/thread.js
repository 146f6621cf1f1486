import { perform } from './api.js'
import { button, composer, element, setPill } from './dom.js'
import { entryElement } from './entry.js'

/** Adds a thread above the older ones, and returns the function that brings it up to date. */
export function threadCard(parent, address, { takesFollowUps }) {
  const problem = element('p', { className: 'problem', role: 'alert' })
  const act = action => perform({ ...action, ...address }, problem)

  const state = element('span', { className: 'pill' })
  const cancel = button('Cancel', () => act({ do: 'cancel' }), { className: 'fault' })
  const list = element('div', { className: 'entries', role: 'log' })
  const card = element('article', { className: 'panel' }, element('div', { className: 'bar' }, state, cancel), list)
  if (takesFollowUps) card.append(composer('Reply in this thread', 'Reply', text => act({ do: 'follow-up', text })))
  card.append(problem)
  parent.prepend(card)

  const drawn = []
  return thread => {
    setPill(state, thread.entries.some(entry => entry.isOpen) ? 'waiting for you' : thread.state)
    cancel.hidden = thread.state !== 'open'
    // Only what has changed is drawn again, so that a form keeps what is being typed into it.
    for (const [index, entry] of thread.entries.entries()) {
      const json = JSON.stringify(entry)
      if (drawn[index] === json) continue
      drawn[index] = json
      const fresh = entryElement(entry, act)
      if (list.children[index]) list.children[index].replaceWith(fresh)
      else list.append(fresh)
    }
  }
}
