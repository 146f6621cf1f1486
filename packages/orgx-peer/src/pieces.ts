// OrgX bounds its texts in UTF-16 units. No cut here falls inside a character.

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
