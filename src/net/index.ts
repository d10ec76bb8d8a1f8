export type { DesyncReport, SessionNotices } from './notices.js';
export type { Mismatch } from './protocol/handshake.js';
export type { SessionEvent, SessionUpdate } from './rollback/event-ledger.js';
export { Session, type SessionStats, type SessionStatus } from './session.js';
export type { SessionOptions } from './settings.js';
export { DataChannelTransport } from './transport/data-channel.js';
export { type NetworkConditions, SimulatedNetwork } from './transport/simulated-network.js';
export type { Transport } from './transport/transport.js';
export { type JoinOptions, WebSocketTransport } from './transport/websocket.js';
