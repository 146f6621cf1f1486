// Addresses as people type them. An error names the setting and never repeats its value, which may hold a token.
import { LinkError } from './link-error.ts'

/** Whether the URL itself says "this machine". A name that merely resolves to loopback does not. */
export function isLoopbackUrl({ hostname }: URL): boolean {
  return /^(127(\.\d+){3}|\[::1\]|(.+\.)?localhost\.?)$/.test(hostname)
}

/** An HTTP URL with its path and query. `ws:` counts as `http:`; no scheme means `https:`, or `http:` on loopback. */
export function parseHttpUrl(text: string, setting: string): URL {
  const typed = text.trim().replace(/^(["'])(.*)\1$/, '$2')
  const hasScheme = /^[a-z][a-z\d+.-]*:(?!\d+([/?#]|$))/i.test(typed)
  const url = URL.parse(hasScheme ? typed.replace(/^ws(s?):/i, 'http$1:') : `https://${typed}`)
  // The URL parser would drop a line break, and read "https//host" and "/path" as hosts.
  if (!url || /\s|^\/|^(http|ws)s?\//i.test(typed)) throw badAddress(setting, 'is not a URL')
  if (!/^https?:$/.test(url.protocol)) throw badAddress(setting, 'is not an http or https URL')
  if (url.username || url.password) throw badAddress(setting, 'holds a user name or password')
  return !hasScheme && isLoopbackUrl(url) ? new URL(`http://${typed}`) : url
}

/** A base URL in canonical form. It ends in one slash, so that relative routes keep its path prefix. */
export function parseEndpoint(text: string, setting: string): URL {
  const url = parseHttpUrl(text, setting)
  if (url.search || url.hash) throw badAddress(setting, 'has a query or fragment')
  return new URL(`${url.origin}${url.pathname.replace(/(?<!\/)\/*$/, '/')}`)
}

function badAddress(setting: string, fault: string): LinkError {
  return new LinkError(`${setting} ${fault}`, {
    remedy: `set ${setting} to an address such as https://example.com/`,
    fatal: true,
  })
}
