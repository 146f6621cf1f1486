// What is hidden from remote runs, and what stays open. It is worked out for each use, since files come and go.
import { statSync } from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import { delimiter, isAbsolute, join, resolve } from 'node:path'
import { Problem } from '../problem.ts'
import { type FenceConfig, listOf } from './config.ts'
import { type Access, entriesOf, isWithin, nest, placeOf, realPath, type Region, type RegionTree } from './regions.ts'

/** Shell start-up files and histories are here because that is where people export their keys. */
const USUAL_SECRETS = `
  ~/.ssh ~/.gnupg ~/.aws ~/.azure ~/.kube ~/.docker ~/.config/gcloud ~/.config/gh ~/.config/glab-cli
  ~/.netrc ~/.git-credentials ~/.config/git/credentials ~/.npmrc ~/.pypirc ~/.cargo/credentials.toml
  ~/.pgpass ~/.vault-token ~/.password-store ~/.local/share/keyrings ~/Library/Keychains
  ~/.mozilla ~/.config/google-chrome ~/.config/chromium
  ~/.dsh ~/.codex/auth.json ~/.claude/.credentials.json ~/.claude.json
  ~/.profile ~/.bashrc ~/.bash_profile ~/.bash_history ~/.zshenv ~/.zprofile ~/.zshrc ~/.zsh_history
  /run/secrets`
  .trim()
  .split(/\s+/)

export interface HostPaths {
  /** The DSH home and whatever else DSH keeps for all sessions. */
  hidden: string[]
  /** What every agent may read in there. */
  shared: string[]
}

/** What one conversation has. */
export interface Grounds {
  workspace: string
  isReadOnly: boolean
  readable: string[]
  tempFolder?: string
}

export class Layout {
  readonly #hidden: string[]
  readonly #exposed: string[]
  readonly #shared: string[]
  /** Where the hidden paths led at the start. Removing a link must not uncover what it pointed to. */
  readonly #firstTargets: string[]

  constructor(config: FenceConfig, host: HostPaths) {
    const typed = [...listOf(config.hide), ...listOf(config.expose)]
    const pattern = typed.find(path => path.includes('*'))
    if (pattern) {
      throw new Problem(`the fence takes paths, not patterns such as ${pattern}`, 'Name each file, or its folder')
    }
    // DSH has loaded this file. A folder of that name is a Python environment.
    const startFile = resolve('.env')
    const loaded = statSync(startFile, { throwIfNoEntry: false })?.isFile() ? [startFile] : []
    this.#hidden = [...host.hidden, ...loaded, ...USUAL_SECRETS, ...listOf(config.hide)].map(expandHome)
    this.#exposed = listOf(config.expose).map(expandHome)
    this.#shared = host.shared
    this.#firstTargets = this.#secrets(this.#hidden.filter(isAbsolute), this.#exposed.filter(isAbsolute))
  }

  regions({ isReadOnly, readable, tempFolder, ...grounds }: Grounds): RegionTree {
    const workspace = resolve(grounds.workspace)
    const inWorkspace = (path: string): string => resolve(workspace, path)
    const exposed = this.#exposed.map(inWorkspace)
    const secrets = [...this.#firstTargets, ...this.#secrets(this.#hidden.map(inWorkspace), exposed)]
    const isSecret = (path: string): boolean => secrets.some(secret => isWithin(secret, path))
    // Links are not followed for what is opened, or whoever can swap one could open anything.
    const opened = (paths: string[], access: Access): Region[] => paths.map(path => ({ path: placeOf(path), access }))
    const programs = [realPath(process.execPath), ...programFolders()].filter(path => !isSecret(path))
    return nest([
      ...opened(exposed, 'read').filter(({ path }) => path !== workspace),
      ...secrets.map((path): Region => ({ path, access: 'none' })),
      ...['/tmp', tmpdir()].map((path): Region => ({ path: realPath(path), access: 'blank' })),
      ...(isSecret(workspace) ? [] : [workspaceRegion(workspace, isReadOnly)]),
      ...opened(tempFolder ? [tempFolder] : [], 'write'),
      ...opened([...readable, ...this.#shared, ...programs, realPath(homedir())], 'read'),
    ])
  }

  /** A key folder's entries are often links into a dotfiles repository, so their targets count too. */
  #secrets(hidden: string[], exposed: string[]): string[] {
    const open = new Set([...exposed, ...this.#shared].map(placeOf))
    const closed = (paths: string[]): string[] => paths.filter(path => !open.has(placeOf(path))).map(realPath)
    const linksIn = (folder: string): string[] =>
      entriesOf(folder).flatMap(entry => (entry.isSymbolicLink() ? join(folder, entry.name) : []))
    return closed(hidden).flatMap(path => [path, ...closed(linksIn(path))])
  }
}

function workspaceRegion(path: string, isReadOnly: boolean): Region {
  return { path, access: isReadOnly ? 'read' : 'write', isWorkspace: true }
}

/** They matter only where they lie in a temp folder. */
function programFolders(): string[] {
  return (process.env.PATH ?? '').split(delimiter).filter(folder => isAbsolute(folder) && realPath(folder) === folder)
}

function expandHome(path: string): string {
  return path.replace(/^(~|\$HOME|\$\{HOME\})(?=$|[\\/])/, () => homedir())
}
