// Which of DSH's environment variables a remote run's programs get.
import type { EnvironmentChanges } from '@workhitch/dsh-host'
import { type FenceConfig, listOf } from './config.ts'

const USUAL_NAMES = `
  PATH HOME USER LOGNAME SHELL SHLVL TERM TZ LANG LANGUAGE LC_* CI
  XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME
  GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM
  SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE NO_PROXY
  LD_LIBRARY_PATH NODE_ENV NODE_PATH NVM_DIR PNPM_HOME COREPACK_HOME VOLTA_HOME ASDF_DIR ASDF_DATA_DIR
  PYTHONPATH VIRTUAL_ENV PYENV_ROOT CONDA_PREFIX JAVA_HOME GOPATH GOROOT CARGO_HOME RUSTUP_HOME GEM_HOME GEM_PATH
  SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT USERPROFILE APPDATA LOCALAPPDATA PROGRAMFILES PROGRAMDATA`
  .trim()
  .split(/\s+/)

const PROXY_NAME = /^(https?|all)_proxy$/i

export function allowedEnvironment(config: FenceConfig, tempFolder: string): EnvironmentChanges {
  const patterns = [...USUAL_NAMES, ...listOf(config.env)].map(pattern => pattern.toUpperCase())
  const prefixes = patterns.filter(pattern => pattern.endsWith('*')).map(pattern => pattern.slice(0, -1))
  const changes: EnvironmentChanges = {}
  for (const [name, value = ''] of Object.entries(process.env)) {
    const upper = name.toUpperCase()
    const isPlainProxy = PROXY_NAME.test(name) && !value.includes('@')
    if (isPlainProxy || patterns.includes(upper)) changes[name] = value
    // What only a pattern allows is left to DSH, which holds back names that sound like secrets.
    else if (!prefixes.some(prefix => upper.startsWith(prefix))) changes[name] = undefined
  }
  return { ...changes, TMPDIR: tempFolder, TMP: tempFolder, TEMP: tempFolder }
}
