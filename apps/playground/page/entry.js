// One entry of a thread: something said, an approval, or questions.
import { button, element } from './dom.js'

export function entryElement(entry, act) {
  if (entry.kind === 'approval') return approval(entry, act)
  if (entry.kind === 'questions') return questionForm(entry, act)
  return element('p', { className: entry.kind }, entry.text)
}

function cardOf({ text, isOpen }, content, buttons) {
  const actions = isOpen ? [element('div', { className: 'bar' }, ...buttons)] : []
  return element(
    'fieldset',
    { className: 'card', disabled: !isOpen },
    element('strong', {}, text),
    ...content,
    ...actions,
  )
}

function approval(entry, act) {
  const decides = allow => () => act({ do: 'decide', card: entry.id, allow })
  const buttons = [button('Allow once', decides(true), { className: 'primary' }), button('Deny', decides(false))]
  return cardOf(entry, [element('pre', {}, entry.subject)], buttons)
}

function questionForm(entry, act) {
  const fields = entry.questions.map((question, index) => questionField(question, `question-${index}`))
  function onsubmit(event) {
    event.preventDefault()
    return act({ do: 'answer', card: entry.id, answers: fields.map(field => field.read()) })
  }
  const content = fields.flatMap(field => (entry.isOpen ? [field.heading, ...field.inputs] : field.heading))
  return element('form', { onsubmit }, cardOf(entry, content, [element('button', { className: 'primary' }, 'Answer')]))
}

function questionField({ text, options, multiSelect }, name) {
  const placeholder = options.length > 0 ? 'Or in your own words' : 'Your answer'
  const typed = element('input', { placeholder, ariaLabel: placeholder, autocomplete: 'off' })
  const boxes = options.map(value => element('input', { type: multiSelect ? 'checkbox' : 'radio', name, value }))
  if (!multiSelect) {
    // One answer only: an option, or own words.
    typed.oninput = () => boxes.forEach(box => (box.checked = false))
    for (const box of boxes) box.onchange = () => (typed.value = '')
  }
  return {
    heading: element('p', {}, text),
    inputs: [...boxes.map(box => element('label', {}, box, box.value)), typed],
    read: () => ({ picks: boxes.filter(box => box.checked).map(box => box.value), typed: typed.value }),
  }
}
