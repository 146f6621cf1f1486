// What a network plugin needs besides the core's service. This entry is light; requests and sockets are in `./net.ts`.
export {
  launchVariable,
  type LenientConfig,
  lenientConfig,
  onCredentialChange,
  readAsAgent,
  readCredential,
  rowId,
  startJob,
  typedValues,
} from '@workhitch/dsh-host'
export {
  type Attempt,
  describeError,
  keepConnected,
  LinkError,
  type LinkStatus,
  parseEndpoint,
  withAnySignal,
} from '@workhitch/dsh-link'
export { type Button, buttonsOf } from './buttons.ts'
export { type AttachedDisplay, attachDisplay } from './display.ts'
export { clip, framed, piecesOf } from './text.ts'
