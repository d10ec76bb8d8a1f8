import tychei from 'seedrandom/lib/tychei.js';
import { invalid, readInteger, readNumber, readOptions } from '../../world/input.js';
import { ADDRESSES, type Delivery, type Transport } from './transport.js';

/** How a simulated network treats each packet. All default to 0. */
export interface NetworkConditions {
  /** ms one way. */
  readonly delay?: number;
  /** Up to this many ms more, evenly spread, so that packets overtake each other. */
  readonly jitter?: number;
  /** The chance that it is lost, from 0 to 1. */
  readonly loss?: number;
  /** The chance that it comes twice, from 0 to 1. */
  readonly repeats?: number;
}

const MAX_DELAY = 60_000;
const MAX_IN_FLIGHT = 4096;
const WORD_COUNT = 0x1_0000_0000;
const CONDITIONS = ['delay', 'jitter', 'loss', 'repeats'];

/** A network in memory, for tests. The same seed and calls give the same deliveries. */
export class SimulatedNetwork {
  readonly #generator: { int32(): number };
  /** By receiver, in order of arrival. */
  readonly #queues = new Map<number, (Delivery & { at: number })[]>();
  #conditions: Required<NetworkConditions> = { delay: 0, jitter: 0, loss: 0, repeats: 0 };
  #cutOff = new Set<number>();
  #now = 0;

  /** Its clock starts at 0. */
  constructor(
    options: NetworkConditions & {
      /** Decides each packet's fate. Default `''`. */
      readonly seed?: string;
    } = {},
  ) {
    const { seed = '', ...conditions } = readOptions('options', options, ['seed', ...CONDITIONS]);
    if (typeof seed !== 'string') throw invalid('seed', seed, 'a string');
    this.#generator = tychei(seed);
    this.setConditions(conditions);
  }

  /** The network's clock in ms, from 0. */
  get now(): number {
    return this.#now;
  }

  /** Lets so many ms pass. */
  advance(ms: number): void {
    this.#now += readNumber('ms', ms, 0);
  }

  /** Changes the conditions that are given, for the packets sent from now on. */
  setConditions(conditions: NetworkConditions): void {
    const given = readOptions('conditions', conditions, CONDITIONS);
    const read = (name: keyof NetworkConditions, most: number): number =>
      readNumber(name, given[name] ?? this.#conditions[name], 0, most);
    const [delay, jitter] = [read('delay', MAX_DELAY), read('jitter', MAX_DELAY)];
    this.#conditions = { delay, jitter, loss: read('loss', 1), repeats: read('repeats', 1) };
  }

  /** From now on these addresses reach each other but no others, either way. An empty list heals the network. */
  partition(addresses: readonly number[]): void {
    if (!Array.isArray(addresses)) throw invalid('addresses', addresses, 'an array');
    this.#cutOff = new Set(addresses.map((address) => readAddress(address)));
  }

  /** The transport of a slot or spectator, from 0 to 63. Asking again cuts off the previous one, as a restart does. */
  transport(address: number): Transport {
    const from = readAddress(address);
    const queue: (Delivery & { at: number })[] = [];
    this.#queues.set(from, queue);
    return {
      send: (to, bytes) => {
        if (this.#queues.get(from) === queue) this.#carry(from, to, bytes);
      },
      receive: () => {
        const firstLate = queue.findIndex(({ at }) => at > this.#now);
        return queue.splice(0, firstLate < 0 ? queue.length : firstLate).map(({ from, bytes }) => ({ from, bytes }));
      },
    };
  }

  #carry(from: number, to: number, bytes: Uint8Array): void {
    const { delay, jitter, loss, repeats } = this.#conditions;
    const queue = this.#queues.get(to);
    if (!queue || this.#cutOff.has(from) !== this.#cutOff.has(to) || this.#draw() < loss) return;
    for (let copies = this.#draw() < repeats ? 2 : 1; copies > 0; copies--) {
      const at = this.#now + delay + jitter * this.#draw();
      let place = queue.length;
      while (place > 0 && queue[place - 1].at > at) place--;
      queue.splice(place, 0, { from, bytes: new Uint8Array(bytes), at });
    }
    if (queue.length > MAX_IN_FLIGHT) queue.splice(0, MAX_IN_FLIGHT / 2);
  }

  #draw(): number {
    return (this.#generator.int32() >>> 0) / WORD_COUNT;
  }
}

function readAddress(address: unknown): number {
  return readInteger('address', address, 0, ADDRESSES - 1);
}
