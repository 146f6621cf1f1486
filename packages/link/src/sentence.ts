/** Only a plain first word gets a capital: a key or a path is left as it must be typed. */
export function sentence(text: string): string {
  return text.replace(/^[a-z](?=[a-z]*\s)/, letter => letter.toUpperCase()).replace(/(?<![.?])$/, '.')
}
