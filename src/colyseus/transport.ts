import { CairnError } from '../errors.js';
import { type Delivery, Inbox, type Transport } from '../net/transport/transport.js';
import { isRecord } from '../replay/plain-data.js';
import { invalid, readNumber, readOptions } from '../world/input.js';
import { HOST, PACKET, SEAT, type SeatOptions } from './protocol.js';

/** As much of a `Room` of `@colyseus/sdk` as is used. */
export type ClientRoom = {
  /** Its socket. */
  readonly connection: {
    /** Whether it can send. */
    readonly isOpen: boolean;
  };
  /** Sends a message. */
  send(type: string): void;
  /** Sends a message of bytes. */
  sendBytes(type: string, bytes: Uint8Array): void;
  /** Takes a listener for a type of message. */
  onMessage(type: never, listener: never): unknown;
  /** Takes a listener for the loss of the socket. */
  onDrop(listener: () => void): unknown;
  /** Takes a listener for its return. */
  onReconnect(listener: () => void): unknown;
  /** Takes a listener for the end. */
  onLeave(listener: (code: number) => void): unknown;
};

/** In ms. */
const [USUAL_TIMEOUT, MAX_TIMEOUT] = [10_000, 3_600_000];

/** The session checks the values. */
function parseSeat(json: string): object | undefined {
  try {
    const seat: unknown = JSON.parse(json);
    return isRecord(seat) ? seat : undefined;
  } catch {
    return undefined;
  }
}

/** Carries a session to the host in a Colyseus room that `hostRoom` made. Colyseus itself reconnects. */
export class ColyseusTransport<Config = unknown> implements Transport {
  readonly #room: ClientRoom;
  readonly #inbox = new Inbox();
  #seat: SeatOptions<Config> | undefined;
  #error: CairnError | undefined;

  private constructor(room: ClientRoom) {
    this.#room = room;
  }

  /** Asks a room for this client's seat. It rejects with a `'network-error'` if the room closes or does not answer. */
  static async join<Config = unknown>(
    room: ClientRoom,
    options: {
      /** ms to wait for the answer, from 1 to 3,600,000. Default 10,000. */
      readonly timeout?: number;
    } = {},
  ): Promise<ColyseusTransport<Config>> {
    if (!isRecord(room) || typeof room.sendBytes !== 'function' || typeof room.onDrop !== 'function') {
      throw invalid('room', room, 'a room of @colyseus/sdk, as `await client.joinOrCreate(name)` gives');
    }
    const { timeout = USUAL_TIMEOUT } = readOptions('options', options, ['timeout']);
    const wait = readNumber('timeout', timeout, 1, MAX_TIMEOUT);
    const transport = new ColyseusTransport<Config>(room);
    await new Promise<void>((resolve, reject) => {
      const fail = (message: string): void => {
        clearTimeout(timer);
        reject(new CairnError('network-error', `${message} Was its class made by hostRoom?`));
      };
      const timer = setTimeout(() => fail(`The room gave no seat within ${wait} ms.`), wait);
      room.onLeave((code) => fail(`The room closed the connection, with code ${code}, before it gave a seat.`));
      transport.#listen(() => {
        clearTimeout(timer);
        if (transport.#seat) resolve();
        else fail('The room answered with something other than a seat.');
      });
    });
    return transport;
  }

  /** The options for this client's session: `new Session(game, { ...transport.seat, transport })`. */
  get seat(): SeatOptions<Config> {
    return this.#seat as SeatOptions<Config>;
  }

  /** Why the room cannot be reached; `undefined` while it can. */
  get error(): CairnError | undefined {
    return this.#error;
  }

  /** Whether the room can be reached. */
  get isOnline(): boolean {
    return !this.#error && this.#room.connection.isOpen;
  }

  /** Drops the packet while the room cannot be reached, where Colyseus would keep it to send late. */
  send(to: number, bytes: Uint8Array): void {
    if (to === HOST && this.isOnline) this.#room.sendBytes(PACKET, bytes);
  }

  /** The packets that have come since the last call. */
  receive(): Iterable<Delivery> {
    return this.#inbox.take();
  }

  #listen(onSeat: () => void): void {
    const room = this.#room;
    const on = <Message>(type: string, listener: (message: Message) => void): unknown =>
      room.onMessage(type as never, listener as never);
    on<Uint8Array>(PACKET, (bytes) => this.#inbox.add(HOST, bytes));
    on<string>(SEAT, (json) => {
      this.#seat ??= parseSeat(json) as SeatOptions<Config> | undefined;
      onSeat();
    });
    room.onDrop(() => {
      this.#error = new CairnError('network-error', 'The connection to the room is lost, and is being tried again.');
    });
    room.onReconnect(() => {
      this.#error = undefined;
    });
    room.onLeave((code) => {
      this.#error = new CairnError('network-error', `The connection to the room has ended, with code ${code}.`);
    });
    room.send(SEAT);
  }
}
