import { CairnError } from '../errors.js';
import { isRecord } from '../replay/plain-data.js';
import type { SimulationOptions } from '../replay/simulation.js';
import { invalid, readInteger, readNumber, readOptions } from '../world/input.js';
import { ADDRESSES, type Transport } from './transport/transport.js';

/** Options of a `Host`. Its sessions must have the same `seed`, `players` and `config`. */
export interface HostOptions<Config = unknown> extends SimulationOptions<Config> {
  /** The number of player slots, up to 32. */
  readonly players: number;
  /** Carries the packets. */
  readonly transport: Transport;
  /** ms without input after which a player is absent, at least 1000. Default 3000. */
  readonly timeout?: number;
  /** ms to wait for all players before starting without some, who may join later. `Infinity` waits. Default 5000. */
  readonly startTimeout?: number;
}

/** Options of a `Session`. Peers must agree on `seed`, `players` and `config`; the rest is each one's own. */
export interface SessionOptions<Config = unknown> extends SimulationOptions<Config> {
  /** The number of player slots: up to 32 with a host, and 8 without. */
  readonly players: number;
  /** The address of the match's `Host` on the transport, from `players` to 63. Default: the match has none. */
  readonly host?: number;
  /** This peer's slot, from 0. Give this or `spectator`. */
  readonly localPlayer?: number;
  /** To watch: this peer's address on the transport, from `players` to 63. */
  readonly spectator?: number;
  /** Carries the packets. */
  readonly transport: Transport;
  /** Ticks from giving an input to its use, up to 30. Default 2. */
  readonly inputDelay?: number;
  /** The most ticks to run on predicted input, up to 60; 0 is pure lockstep. Default 8. */
  readonly maxRollback?: number;
  /** Without a host: ms of silence or lag after which a player is dropped, at least 1000. Default 3000. */
  readonly timeout?: number;
  /** Without a host: ms to wait for all players before starting without some. `Infinity` waits. Default 5000. */
  readonly startTimeout?: number;
}

/** @internal */
export interface Settings {
  readonly players: number;
  readonly address: number;
  readonly host: number | undefined;
  readonly isSpectator: boolean;
  readonly transport: Transport;
  readonly inputDelay: number;
  readonly maxRollback: number;
  readonly timeout: number;
  readonly startTimeout: number;
  readonly tickRate: number;
}

/** @internal What a host is called in checksums, so that it need not know its address. */
export const HOST = ADDRESSES;

const [MAX_PLAYERS, MAX_HOSTED_PLAYERS] = [8, 32];
const HOST_KEYS = ['seed', 'players', 'config', 'checked', 'transport', 'timeout', 'startTimeout'];
const SESSION_KEYS = [...HOST_KEYS, 'host', 'localPlayer', 'spectator', 'inputDelay', 'maxRollback'];

/** @internal */
export function readHostSettings(options: unknown): Omit<Settings, 'tickRate'> {
  const shared = readShared(readOptions('options', options, HOST_KEYS));
  return { ...shared, address: HOST, host: undefined, isSpectator: false, inputDelay: 0, maxRollback: 0 };
}

/** @internal */
export function readSettings(options: unknown): Omit<Settings, 'tickRate'> {
  const given = readOptions('options', options, SESSION_KEYS);
  const { localPlayer, spectator, inputDelay = 2, maxRollback = 8 } = given;
  const shared = readShared(given);
  const { players } = shared;
  const host = given.host === undefined ? undefined : readInteger('host', given.host, players, ADDRESSES - 1);
  if (host === undefined && players > MAX_PLAYERS) {
    throw new CairnError('out-of-range', `players is ${players}, and more than ${MAX_PLAYERS} need a host.`);
  }
  const isSpectator = spectator !== undefined;
  if (isSpectator && localPlayer !== undefined) {
    throw new CairnError('invalid-argument', 'A session takes localPlayer or spectator, but was given both.');
  }
  const address = isSpectator
    ? readInteger('spectator', spectator, players, ADDRESSES - 1)
    : readInteger('localPlayer', localPlayer, 0, players - 1);
  if (address === host) throw new CairnError('invalid-argument', `spectator and host are both ${host}.`);
  return {
    ...shared,
    address,
    host,
    isSpectator,
    inputDelay: readInteger('inputDelay', inputDelay, 0, 30),
    maxRollback: readInteger('maxRollback', maxRollback, 0, 60),
  };
}

function readShared(
  given: Record<string, unknown>,
): Pick<Settings, 'players' | 'transport' | 'timeout' | 'startTimeout'> {
  const { transport, timeout = 3000, startTimeout = 5000 } = given;
  const players = readInteger('players', given.players, 1, MAX_HOSTED_PLAYERS);
  if (!isRecord(transport) || typeof transport.send !== 'function' || typeof transport.receive !== 'function') {
    throw invalid('transport', transport, 'an object with send and receive methods');
  }
  return {
    players,
    transport: transport as unknown as Transport,
    timeout: readWait('timeout', timeout, 1000),
    startTimeout: readWait('startTimeout', startTimeout, 0),
  };
}

function readWait(field: string, value: unknown, least: number): number {
  return value === Number.POSITIVE_INFINITY ? value : readNumber(field, value, least);
}
