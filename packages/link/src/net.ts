// The part of the library that loads `ws` and the proxy agent. Import it only once a network is configured.
export { Egress, type EgressOptions, type ReadOptions } from './egress.ts'
export { readBody } from './http.ts'
export { HttpRefusal, refusalOf } from './refusal.ts'
export { type LiveSocket, SocketClosed, type SocketOptions } from './socket.ts'
