import { CairnError } from '../errors.js';
import { isRecord } from '../replay/plain-data.js';
import type { SimulationOptions } from '../replay/simulation.js';
import { invalid, readInteger, readNumber, readOptions } from '../world/input.js';
import { ADDRESSES, type Transport } from './transport/transport.js';

/** Options of a `Session`. Peers must agree on `seed`, `players` and `config`; the rest is each one's own. */
export interface SessionOptions<Config = unknown> extends SimulationOptions<Config> {
  /** The number of player slots, up to 8. */
  readonly players: number;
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
  /** ms of silence after which a player is dropped, at least 1000. Default 3000. */
  readonly timeout?: number;
  /** ms to wait for all players before starting without some, who may join later. `Infinity` waits. Default 5000. */
  readonly startTimeout?: number;
}

/** @internal */
export interface Settings {
  readonly players: number;
  readonly address: number;
  readonly isSpectator: boolean;
  readonly transport: Transport;
  readonly inputDelay: number;
  readonly maxRollback: number;
  readonly timeout: number;
  readonly startTimeout: number;
  readonly tickRate: number;
}

const MAX_PLAYERS = 8;
const KEYS =
  'seed players config checked localPlayer spectator transport inputDelay maxRollback timeout startTimeout'.split(' ');

/** @internal */
export function readSettings(options: unknown): Omit<Settings, 'tickRate'> {
  const given = readOptions('options', options, KEYS);
  const { localPlayer, spectator, transport, inputDelay = 2, maxRollback = 8, timeout = 3000 } = given;
  const { startTimeout = 5000 } = given;
  const players = readInteger('players', given.players, 1, MAX_PLAYERS);
  const isSpectator = spectator !== undefined;
  if (isSpectator && localPlayer !== undefined) {
    throw new CairnError('invalid-argument', 'A session takes localPlayer or spectator, but was given both.');
  }
  if (!isRecord(transport) || typeof transport.send !== 'function' || typeof transport.receive !== 'function') {
    throw invalid('transport', transport, 'an object with send and receive methods');
  }
  return {
    players,
    address: isSpectator
      ? readInteger('spectator', spectator, players, ADDRESSES - 1)
      : readInteger('localPlayer', localPlayer, 0, players - 1),
    isSpectator,
    transport: transport as unknown as Transport,
    inputDelay: readInteger('inputDelay', inputDelay, 0, 30),
    maxRollback: readInteger('maxRollback', maxRollback, 0, 60),
    timeout: readWait('timeout', timeout, 1000),
    startTimeout: readWait('startTimeout', startTimeout, 0),
  };
}

function readWait(field: string, value: unknown, least: number): number {
  return value === Number.POSITIVE_INFINITY ? value : readNumber(field, value, least);
}
