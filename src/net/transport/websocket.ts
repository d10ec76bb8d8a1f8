import { CairnError, describe } from '../../errors.js';
import { invalid, readNumber, readOptions } from '../../world/input.js';
import { bytesOf, type Channel, type ChannelEvent, isOpen, listen, offer, prepareChannel } from './channel.js';
import { PROBE, REFUSED, RELAY_VERSION, readSeatRequest, type SeatRequest } from './relay-protocol.js';
import { type Delivery, Inbox, stamp, type Transport } from './transport.js';

/** Where to sit in a relay. */
export interface JoinOptions {
  /** Any name of up to 100 characters. Whoever knows it can take a free slot. */
  readonly room: string;
  /** From 0 to 63. Default: the token's slot, or else the lowest that is free. */
  readonly slot?: number;
  /** The `token` of an earlier transport, to take its slot again. If that is still connected, give `slot` too. Default none. */
  readonly token?: string | null;
  /** ms to wait for the relay's answer, from 1 to 3,600,000. Default 10,000. */
  readonly timeout?: number;
}

/** In ms. */
const [USUAL_TIMEOUT, MAX_TIMEOUT] = [10_000, 3_600_000];
/** Calls of `receive`, which is to say frames, from losing a socket to opening the next. */
const RETRY_FRAMES = 60;
/**
 * A socket whose route has gone may stay open for many minutes. These count the frames that send and hear nothing:
 * between probes of the relay, and until the socket is given up. A session spaces its packets by time, so that takes
 * seconds at any frame rate.
 */
const [PROBE_FRAMES, PATIENCE] = [25, 200];
/** ms of silence from the relay: until a probe, and until the transport takes itself for offline. */
const [PROBE_PAUSE, OFFLINE_TIME] = [250, 750];
/** A browser does not tell a page why a handshake failed. */
const UNREACHED = 'The relay cannot be reached, or does not admit pages of this origin.';

/** Carries a session through a relay. It opens a new socket by itself when one is lost or falls silent. */
export class WebSocketTransport implements Transport {
  readonly #open: () => Channel;
  readonly #inbox = new Inbox();
  #seat: SeatRequest;
  #socket: Channel | undefined;
  #isSeated = false;
  #hasJoined = false;
  #isClosed = false;
  #framesToRetry = 0;
  #hasSent = false;
  #unansweredFrames = 0;
  #heardAt = 0;
  #probedAt = 0;
  /** It doubles for each socket in a row that is given up, so that a slow connection is made in the end. */
  #patience = PATIENCE;
  #error: CairnError | undefined;

  private constructor(open: () => Channel, seat: SeatRequest) {
    this.#open = open;
    this.#seat = seat;
  }

  /**
   * Takes a slot in a relay's room. It rejects with a `'network-error'` if the relay refuses, cannot be reached,
   * or does not answer in time.
   * @param open Makes a new socket each time, such as `() => new WebSocket('ws://localhost:8787')`.
   */
  static async join(open: () => Channel, options: JoinOptions): Promise<WebSocketTransport> {
    if (typeof open !== 'function') throw invalid('open', open, 'a function that makes a WebSocket');
    const { timeout = USUAL_TIMEOUT, ...seat } = readOptions('options', options, ['room', 'slot', 'token', 'timeout']);
    const wait = readNumber('timeout', timeout, 1, MAX_TIMEOUT);
    const transport = new WebSocketTransport(open, readSeatRequest(seat));
    await new Promise<void>((resolve, reject) => {
      // No frames are counted before a session has the transport, so this one wait goes by a timer.
      const timer = setTimeout(() => {
        reject(new CairnError('network-error', `The relay did not answer within ${wait} ms.`));
        transport.close();
      }, wait);
      transport.#connect((error) => {
        clearTimeout(timer);
        if (error) reject(error);
        else resolve();
      });
    });
    return transport;
  }

  /** This peer's slot in the room: its `localPlayer`, or its address as a `spectator`. */
  get slot(): number {
    return this.#seat.slot as number;
  }

  /** The secret that gets this slot back. Keep it in `sessionStorage` to outlast a reload. */
  get token(): string {
    return this.#seat.token as string;
  }

  /** Why the transport has no socket; `undefined` while it has one, and after `close`. */
  get error(): CairnError | undefined {
    return this.#error;
  }

  /** Whether it has a socket on which the relay has lately answered. */
  get isOnline(): boolean {
    return !!this.#socket && this.#isSeated && isOpen(this.#socket) && performance.now() - this.#heardAt < OFFLINE_TIME;
  }

  /** Drops the packet while there is no socket. */
  send(to: number, bytes: Uint8Array): void {
    this.#hasSent = true;
    if (this.#socket && this.#isSeated) offer(this.#socket, stamp(to, bytes));
  }

  /** The packets that have come since the last call. */
  receive(): Iterable<Delivery> {
    if (this.#socket && this.#hasSent) this.#checkAlive(this.#socket);
    this.#hasSent = false;
    if (performance.now() - Math.max(this.#heardAt, this.#probedAt) >= PROBE_PAUSE) this.#probe();
    if (!this.#socket && !this.#isClosed && --this.#framesToRetry <= 0) this.#connect(() => {});
    return this.#inbox.take();
  }

  /** Closes the socket for good. The relay holds the slot a while longer, for the token. */
  close(): void {
    const socket = this.#socket;
    this.#isClosed = true;
    this.#socket = this.#error = undefined;
    socket?.close();
  }

  #checkAlive(socket: Channel): void {
    if (++this.#unansweredFrames >= this.#patience) {
      this.#patience *= 2;
      this.#loseSocket('The relay does not answer.');
      socket.close();
    } else if (this.#unansweredFrames % PROBE_FRAMES === 0) {
      this.#probe();
    }
  }

  #probe(): void {
    this.#probedAt = performance.now();
    if (this.#socket && this.#isSeated) offer(this.#socket, PROBE);
  }

  #loseSocket(message: string, cause?: unknown): CairnError {
    this.#socket = undefined;
    this.#isSeated = false;
    this.#framesToRetry = RETRY_FRAMES;
    this.#unansweredFrames = 0;
    this.#error = new CairnError('network-error', message, { cause });
    return this.#error;
  }

  #connect(done: (error?: CairnError) => void): void {
    const fail = (message: string, cause?: unknown): void => done(this.#loseSocket(message, cause));
    let socket: Channel;
    try {
      socket = prepareChannel('The result of open', this.#open());
    } catch (cause) {
      fail(`No socket could be opened: ${cause instanceof Error ? cause.message : describe(cause)}`, cause);
      return;
    }
    this.#socket = socket;
    const on = (type: string, listener: (event: ChannelEvent) => void): void =>
      listen(socket, type, (event) => this.#socket === socket && listener(event));
    const ask = (): void => offer(socket, JSON.stringify({ relay: RELAY_VERSION, ...this.#seat }));
    on('open', ask);
    // Node 22's own WebSocket may follow an error with no close.
    on('error', () => {
      fail(UNREACHED);
      socket.close();
    });
    on('close', ({ code, reason }) => {
      this.#isClosed = code === REFUSED;
      const told = reason?.replace(/[^ -~]/g, '?');
      fail(told ? `The relay closed the connection: ${told}` : UNREACHED);
    });
    on('message', (event) => {
      this.#unansweredFrames = 0;
      this.#heardAt = performance.now();
      this.#patience = PATIENCE;
      const bytes = bytesOf(event);
      if (this.#isSeated) {
        if (bytes) this.#inbox.addStamped(bytes);
      } else if (this.#takeSeat(event.data)) {
        done();
      } else {
        fail('The server did not answer as a relay does.');
        socket.close();
      }
    });
    if (isOpen(socket)) ask();
  }

  #takeSeat(answer: unknown): boolean {
    try {
      const { missed, ...given } = JSON.parse(answer as string);
      const seat = readSeatRequest({ ...given, room: this.#seat.room });
      if (seat.slot === undefined || seat.token === undefined) return false;
      if (missed && this.#hasJoined) this.#inbox.addGone(seat.slot);
      this.#seat = seat;
    } catch {
      return false;
    }
    this.#isSeated = this.#hasJoined = true;
    this.#error = undefined;
    return true;
  }
}
