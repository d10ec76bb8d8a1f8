import tychei from 'seedrandom/lib/tychei.js';
import { invalid, readInteger, readNumber, readOptions } from '../../world/input.js';
import { ADDRESSES, type Delivery, goneNotice, shedOlderHalf, type Transport } from './transport.js';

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
/** From one sender to one receiver. */
const MAX_IN_FLIGHT = 4096;
const WORD_COUNT = 0x1_0000_0000;
const CONDITIONS = ['delay', 'jitter', 'loss', 'repeats'];

type Flight = Delivery & { readonly at: number };

/** One transport's end of the network. */
interface Port {
  /** By sender, in order of arrival. */
  readonly flights: Map<number, Flight[]>;
  /** Those who have gone, and of whom it has yet to be told. */
  readonly untold: Set<number>;
  isConnected: boolean;
  /** Whether another has been told, or is to be, that it has gone. */
  isMissed: boolean;
}

/** A network in memory, for tests. The same seed and calls give the same deliveries. */
export class SimulatedNetwork {
  readonly #generator: { int32(): number };
  readonly #ports = new Map<number, Port>();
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
    this.#tell();
  }

  /** The transport of a slot, spectator or host, from 0 to 63. Asking again cuts off the previous one, as a crash does. */
  transport(address: number): Transport {
    const from = readAddress(address);
    const port: Port = { flights: new Map(), untold: new Set(), isConnected: false, isMissed: false };
    this.#ports.set(from, port);
    this.reconnect(from);
    return {
      get isOnline() {
        return port.isConnected;
      },
      send: (to, bytes) => {
        if (this.#ports.get(from) === port && port.isConnected) this.#carry(from, to, bytes);
      },
      receive: () =>
        [...port.flights.values()]
          .flatMap((flights) => {
            const firstLate = flights.findIndex(({ at }) => at > this.#now);
            return flights.splice(0, firstLate < 0 ? flights.length : firstLate);
          })
          .sort((a, b) => a.at - b.at)
          .map(({ at, ...delivery }) => delivery),
    };
  }

  /** Cuts off an address, and tells the others that it has gone, as a relay does when a socket closes. */
  disconnect(address: number): void {
    const port = this.#ports.get(readAddress(address));
    if (!port?.isConnected) return;
    port.isConnected = false;
    for (const other of this.#ports.values()) {
      if (!other.isConnected) continue;
      other.untold.add(address);
      port.isMissed = true;
    }
    this.#tell();
  }

  /** Lets the transport of an address that was disconnected work again. */
  reconnect(address: number): void {
    const port = this.#ports.get(readAddress(address));
    if (!port || port.isConnected) return;
    if (port.isMissed) this.#land(port, { ...goneNotice(address), at: this.#now });
    port.isConnected = true;
    port.isMissed = false;
    for (const [otherAddress, other] of this.#ports) {
      if (other.isConnected) continue;
      port.untold.add(otherAddress);
      other.isMissed = true;
    }
    this.#tell();
  }

  #reaches(from: number, to: number): boolean {
    return this.#cutOff.has(from) === this.#cutOff.has(to) && this.#ports.get(to)?.isConnected === true;
  }

  /** A notice is never lost, and waits for a partition to heal. */
  #tell(): void {
    for (const [to, port] of this.#ports) {
      for (const from of port.untold) {
        if (!this.#reaches(from, to)) continue;
        port.untold.delete(from);
        const at = Math.max(this.#now + this.#conditions.delay, port.flights.get(from)?.at(-1)?.at ?? 0);
        this.#land(port, { ...goneNotice(from), at });
      }
    }
  }

  #carry(from: number, to: number, bytes: Uint8Array): void {
    const { delay, jitter, loss, repeats } = this.#conditions;
    const port = this.#ports.get(to);
    if (!port || !this.#reaches(from, to) || this.#draw() < loss) return;
    for (let copies = this.#draw() < repeats ? 2 : 1; copies > 0; copies--) {
      this.#land(port, { from, bytes: new Uint8Array(bytes), at: this.#now + delay + jitter * this.#draw() });
    }
  }

  /** Packets overtake each other, but not a notice. */
  #land(port: Port, flight: Flight): void {
    const flights = port.flights.get(flight.from) ?? [];
    port.flights.set(flight.from, flights);
    let place = flights.length;
    while (place > 0 && flights[place - 1].at > flight.at && !flights[place - 1].gone) place--;
    flights.splice(place, 0, { ...flight, at: Math.max(flight.at, flights[place - 1]?.at ?? 0) });
    if (flights.length > MAX_IN_FLIGHT) shedOlderHalf(flights);
  }

  #draw(): number {
    return (this.#generator.int32() >>> 0) / WORD_COUNT;
  }
}

function readAddress(address: unknown): number {
  return readInteger('address', address, 0, ADDRESSES - 1);
}
