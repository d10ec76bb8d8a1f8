export { DataChannelTransport } from './data-channel-transport.js';
export type { SessionEvent, SessionUpdate } from './event-ledger.js';
export type { Mismatch } from './handshake.js';
export type { DesyncReport, SessionNotices } from './notices.js';
export { Session, type SessionStats, type SessionStatus } from './session.js';
export type { SessionOptions } from './settings.js';
export { type NetworkConditions, SimulatedNetwork } from './simulated-network.js';
export type { Transport } from './transport.js';
export { type JoinOptions, WebSocketTransport } from './websocket-transport.js';
