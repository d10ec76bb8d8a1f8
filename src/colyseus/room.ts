import { CairnError } from '../errors.js';
import { Host } from '../net/host.js';
import type { SessionEvent } from '../net/rollback/event-ledger.js';
import type { HostOptions } from '../net/settings.js';
import type { ActionSchema } from '../replay/actions.js';
import type { Game } from '../replay/game.js';
import type { InputSchema } from '../replay/inputs.js';
import { invalid, readInteger, readNumber, readOptions } from '../world/input.js';
import { HOST, PACKET, SEAT, type SeatOptions } from './protocol.js';
import { canTake, type RoomClient, Seats } from './seats.js';

/** Options of `hostRoom`: those of a `Host` but its transport, and two more. The seed is by default the room's id. */
export interface HostRoomOptions<Config = unknown> extends Omit<HostOptions<Config>, 'transport'> {
  /** How many may watch once all slots are taken, up to 63 less `players`. Default 0. */
  readonly spectators?: number;
  /** Seconds for which the seat of a client that has dropped waits for it, up to 86,400. Default 60. */
  readonly holdSeconds?: number;
}

/** What `hostRoom` adds to a Colyseus room. A subclass that has one of these hooks must call that of `super`. */
export interface HostedRoom<State, Schema extends InputSchema, Config, Actions extends ActionSchema> {
  /** The match's host, which the room updates. If `onCreate` throws, `onDispose` may find none. */
  readonly host: Host<State, Schema, Config, Actions>;
  /** A client's slot, or its address as a spectator, from `onJoin` until `onLeave`. */
  slotOf(client: Pick<RoomClient, 'sessionId'>): number | undefined;
  /** Yours to define. It is called for each event of the world or the game, all of which are final. */
  onGameEvent?(event: SessionEvent): void;
  /** Makes the host, and sets `maxClients` and the simulation interval. */
  onCreate(options: unknown): void;
  /** Gives the client the lowest slot that is free. */
  onJoin(client: unknown): void;
  /** Holds the client's seat. */
  onDrop(client: unknown): void;
  /** Frees the client's seat. */
  onLeave(client: unknown): void;
  /** Closes the host. Its replay can still be read. */
  onDispose(): void;
}

/** As much of a `Room` of `@colyseus/core` as is used. */
interface ServerRoom {
  readonly roomId: string;
  maxClients: number;
  maxMessagesPerSecond: number;
  readonly onUncaughtException?: unknown;
  onMessage(type: string, listener: (client: RoomClient) => void): unknown;
  onMessageBytes(type: string, listener: (client: RoomClient, bytes: Uint8Array) => void): unknown;
  setSimulationInterval(callback?: () => void, ms?: number): void;
  allowReconnection(client: RoomClient, seconds: number): { catch(listener: () => void): unknown };
  disconnect(code: number): Promise<unknown>;
}

const KEYS = 'seed players config checked timeout startTimeout spectators holdSeconds'.split(' ');
/** Messages a second from one client. A session sends about 60, and Colyseus has no limit by default. */
const MAX_RATE = 2000;
/** Colyseus's `CloseCode.WITH_ERROR`. */
const WITH_ERROR = 4002;

/**
 * Makes the class of a Colyseus room that runs a `Host`. Give it to the server's `define`, or extend it first.
 * @param Room The `Room` of `@colyseus/core`, which this package does not import.
 * @param options Or a function that gives them for each room, from what its maker sent, which is not to be trusted.
 */
export function hostRoom<
  Base extends new () => object,
  State,
  Schema extends InputSchema,
  Config,
  Actions extends ActionSchema,
>(
  Room: Base,
  game: Game<State, Schema, Config, Actions>,
  options: HostRoomOptions<Config> | ((sent: Record<string, unknown>) => HostRoomOptions<Config>),
): new () => HostedRoom<State, Schema, Config, Actions> & InstanceType<Base> {
  if (typeof Room !== 'function' || typeof Room.prototype?.onMessageBytes !== 'function') {
    throw invalid('Room', Room, 'the Room class of @colyseus/core');
  }
  if (typeof options !== 'function') readOptions('options', options, KEYS);

  class Hosted extends (Room as unknown as new () => ServerRoom) implements HostedRoom<State, Schema, Config, Actions> {
    host!: Host<State, Schema, Config, Actions>;
    declare onGameEvent?: (event: SessionEvent) => void;
    readonly #seats = new Seats();
    #seatCount = 0;
    #holdSeconds = 0;

    slotOf(client: Pick<RoomClient, 'sessionId'>): number | undefined {
      return this.#seats.addressOf(client);
    }

    onCreate(sent: Record<string, unknown>): void {
      try {
        this.#open(sent);
      } catch (cause) {
        // Colyseus takes an error's code for an HTTP status, and with one that is text it answers that all went well.
        throw cause instanceof CairnError ? new Error(cause.message, { cause }) : cause;
      }
    }

    onJoin(client: RoomClient): void {
      // A kick was meant for the one who sat there before.
      this.host.admit(this.#seats.take(client, this.#seatCount));
    }

    onDrop(client: RoomClient): void {
      this.#seats.drop(client);
      // If the client does not come back, Colyseus calls onLeave.
      this.allowReconnection(client, this.#holdSeconds).catch(() => {});
    }

    onLeave(client: RoomClient): void {
      this.#seats.free(client);
    }

    onDispose(): void {
      // There is none if onCreate threw.
      this.host?.close();
    }

    #open(sent: Record<string, unknown>): void {
      const given = readOptions('options', typeof options === 'function' ? options(sent) : options, KEYS);
      const { spectators = 0, holdSeconds = 60, seed = this.roomId, ...rest } = given;
      this.#holdSeconds = readNumber('holdSeconds', holdSeconds, 0, 86_400);
      const seats = this.#seats;
      this.host = new Host(game, { ...rest, seed, transport: seats } as unknown as HostOptions<Config>);
      const { players } = this.host.simulation;
      this.maxClients = this.#seatCount = players + readInteger('spectators', spectators, 0, HOST - players);
      if (this.maxMessagesPerSecond === Infinity) this.maxMessagesPerSecond = MAX_RATE;

      const match = { seed: seed as string, players, config: given.config, host: HOST };
      this.onMessage(SEAT, (client) => {
        const slot = seats.addressOf(client);
        if (slot === undefined || !canTake(client)) return;
        const seat: SeatOptions = { ...match, [slot < players ? 'localPlayer' : 'spectator']: slot };
        client.send(SEAT, JSON.stringify(seat));
      });
      this.onMessageBytes(PACKET, (client, bytes) => seats.hear(client, bytes));
      // Twice a tick: a timer of whole ms beats against the ticks, and would run some of them a whole tick late.
      this.setSimulationInterval(() => this.#update(), 500 / this.host.simulation.world.tickRate);
    }

    /** On an uncaught error Colyseus stops the process, with all its other matches. */
    #update(): void {
      try {
        for (const event of this.host.update(performance.now()).events) this.onGameEvent?.(event);
      } catch (error) {
        this.setSimulationInterval();
        this.host.close();
        void this.disconnect(WITH_ERROR);
        if (this.onUncaughtException) throw error;
        console.error('The match in room %j has ended on an error:', this.roomId, error);
      }
    }
  }
  return Hosted as never;
}
