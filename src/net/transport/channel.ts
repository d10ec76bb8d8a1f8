// What a WebSocket and a WebRTC data channel have in common.
import { isRecord } from '../../replay/plain-data.js';
import { invalid } from '../../world/input.js';
import { hasTag } from './transport.js';

/** As much of a `WebSocket` or an `RTCDataChannel` as is used. The `ws` package's sockets fit too. */
export interface Channel {
  /** The transport sets it to `'arraybuffer'`. */
  binaryType: string;
  /** 1 or `'open'` while it can send. */
  readonly readyState: number | string;
  /** Bytes that wait to be sent. */
  readonly bufferedAmount: number;
  /** Is given a `Uint8Array` or a string. */
  send(data: never): void;
  /** Ends the connection. */
  close(): void;
  /** Takes listeners for its events, such as `message` and `close`. */
  addEventListener(type: never, listener: never): void;
}

/** @internal */
export interface ChannelEvent {
  readonly data?: unknown;
  readonly code?: number;
  readonly reason?: string;
}

/** Bytes. Past this the link is slower than the session, and to queue more would only add delay. */
const MAX_BUFFERED = 0x4_0000;

/** @internal */
export function prepareChannel(field: string, channel: Channel): Channel {
  if (!isRecord(channel) || typeof channel.send !== 'function' || typeof channel.addEventListener !== 'function') {
    throw invalid(field, channel, 'an object with send and addEventListener methods');
  }
  channel.binaryType = 'arraybuffer';
  return channel;
}

/** @internal */
export function listen(channel: Channel, type: string, listener: (event: ChannelEvent) => void): void {
  channel.addEventListener(type as never, listener as never);
}

/** @internal */
export function isOpen({ readyState }: Channel): boolean {
  return readyState === 1 || readyState === 'open';
}

/** @internal Drops what cannot be sent now, as a network would. */
export function offer(channel: Channel, data: Uint8Array | string): void {
  if (!isOpen(channel) || channel.bufferedAmount > MAX_BUFFERED) return;
  try {
    channel.send(data as never);
  } catch {
    // A data channel throws if it has closed and not yet said so.
  }
}

/** @internal */
export function bytesOf({ data }: ChannelEvent): Uint8Array | undefined {
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  return hasTag(data, 'ArrayBuffer') ? new Uint8Array(data as ArrayBuffer) : undefined;
}
