// Runs the host of one room, inside the relay.
import type { Host } from '../net/host.js';
import { Inbox, type Transport } from '../net/transport/transport.js';
import { invalid } from '../world/input.js';

/** As much of a `Host` as a relay uses. */
type Hosting = Pick<Host, 'status' | 'update' | 'close'>;
/** Makes the host of a new room. */
export type CreateHost = (room: string, transport: Transport) => Hosting;

/** What a host needs of its room. */
export interface HostedRoom {
  readonly name: string;
  send(to: number, bytes: Uint8Array): void;
  /** Sends the clients away, and frees the room. */
  end(reason: string): void;
}

/** ms: under half a tick at 60 Hz, so that none runs a whole tick late. */
const UPDATE_PAUSE = 5;

export class RoomHost {
  readonly inbox = new Inbox();
  private readonly room: HostedRoom;
  private readonly host: Hosting;
  private readonly timer: NodeJS.Timeout;

  constructor(room: HostedRoom, create: CreateHost) {
    this.room = room;
    this.host = create(room.name, { send: room.send, receive: () => this.inbox.take() });
    if (typeof this.host?.update !== 'function') throw invalid('The result of createHost', this.host, 'a Host');
    this.timer = setInterval(() => this.update(), UPDATE_PAUSE);
  }

  close(): void {
    clearInterval(this.timer);
    this.attempt(() => this.host.status === 'closed' || this.host.close());
  }

  private update(): void {
    if (!this.attempt(() => this.host.update(performance.now()))) this.room.end('The match has ended on an error.');
    else if (this.host.status === 'closed') this.room.end('The match has ended.');
  }

  /** An error that was not caught would end the process, with all its other matches. */
  private attempt(call: () => unknown): boolean {
    try {
      call();
      return true;
    } catch (error) {
      console.error('The host of room %j has thrown:', this.room.name, error);
      return false;
    }
  }
}
