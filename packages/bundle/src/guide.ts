import { guides as agentrq } from '../../agentrq/src/guide.ts'
import { guides as transport } from '../../bcn-transport/src/guide.ts'
import { guides as bcn } from '../../bcn/src/guide.ts'
import { guides as core } from '../../core/src/guide.ts'
import { guides as orgxMcp } from '../../orgx-mcp/src/guide.ts'
import { guides as orgxPeer } from '../../orgx-peer/src/guide.ts'

export const guides = [core, transport, bcn, agentrq, orgxPeer, orgxMcp].flat()
