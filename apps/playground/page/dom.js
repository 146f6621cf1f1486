// Strings reach the document only as text nodes, so nothing that anyone writes becomes markup.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties)
  made.append(...children)
  return made
}

export const button = (label, onclick, properties) =>
  element('button', { type: 'button', onclick, ...properties }, label)

/** Leaves text that has not changed alone, so that a selection in it survives. */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text
}

export function setPill(pill, state) {
  pill.dataset.state = state
  setText(pill, state)
}

/** A one-line form. `submit` resolves with whether the text was taken; if not, it stays for another try. */
export function composer(placeholder, label, submit) {
  const input = element('input', { placeholder, ariaLabel: placeholder, required: true, autocomplete: 'off' })
  const send = element('button', {}, label)
  async function onsubmit(event) {
    event.preventDefault()
    send.disabled = true
    if (await submit(input.value)) input.value = ''
    send.disabled = false
  }
  return element('form', { className: 'bar', onsubmit }, input, send)
}
