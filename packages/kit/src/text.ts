// Text on its way between a network and the model. Lengths are in UTF-16 units, and no cut falls inside a character.

/**
 * Puts others' text between tags such as `<chat_message>`. It can neither close that frame nor open another whose name
 * begins with the same word. Nothing else is escaped, so code and markup reach the model as they were written.
 */
export function framed(tag: `${string}_${string}`, text: string): string {
  const ownTags = new RegExp(`<(?=[\\s/]{0,16}${tag.slice(0, tag.indexOf('_'))}_)`, 'gi')
  return `<${tag}>\n${text.replaceAll(ownTags, '&lt;')}\n</${tag}>`
}

export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${head(text, length - 1)}…`
}

/** Pieces that add up to the text. Where it can, a piece ends with a line. */
export function* piecesOf(text: string, length: number): Generator<string> {
  for (let rest = text; rest;) {
    const longest = head(rest, length)
    const lineEnd = longest.lastIndexOf('\n') + 1
    const piece = longest !== rest && lineEnd > length / 2 ? longest.slice(0, lineEnd) : longest
    yield piece
    rest = rest.slice(piece.length)
  }
}

function head(text: string, length: number): string {
  return text.slice(0, (text.codePointAt(length - 1) ?? 0) > 0xffff ? length - 1 : length)
}
