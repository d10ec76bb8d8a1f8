import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { CairnError, describe } from '../errors.js';
import type { Host } from '../net/host.js';
import type { Transport } from '../net/transport/transport.js';
import { invalid, readInteger, readOptions } from '../world/input.js';
import { RelayClient } from './relay-client.js';
import type { CreateHost } from './relay-host.js';
import { originRule } from './relay-origins.js';
import { Rooms } from './relay-rooms.js';

/** Options of `startRelay`. */
export interface RelayOptions {
  /** The address to listen on. Default `'127.0.0.1'`, which only this machine reaches. */
  readonly host?: string;
  /** 0 takes any free port. Default 8787. */
  readonly port?: number;
  /** Origins whose pages are admitted beside those of its own host, such as `'https://example.com'`, or `'*'`. Default none. */
  readonly origins?: readonly string[];
  /** Rooms in use at one time. Default 1000. */
  readonly maxRooms?: number;
  /** Sockets open at one time. Default 4000. */
  readonly maxConnections?: number;
  /** Messages a second from one client, for each 16 clients in its room. Default 4000. */
  readonly maxRate?: number;
  /** Seconds for which a slot waits for its token after its client has gone. Default 300. */
  readonly holdSeconds?: number;
  /** Seconds for which a room is kept after its last client has gone. Default `holdSeconds`. */
  readonly emptySeconds?: number;
  /**
   * Makes the `Host` of each new room, on a transport at slot 63. The relay updates it, and closes it with the room.
   * If this throws, the client is refused with the error's message. Default: the relay runs no hosts.
   */
  readonly createHost?: (room: string, transport: Transport) => Pick<Host, 'status' | 'update' | 'close'>;
}

/** A relay that is listening. */
export interface Relay {
  /** Such as `ws://127.0.0.1:8787`. */
  readonly url: string;
  /** The port that it listens on. */
  readonly port: number;
  /** Closes its hosts, cuts off all clients and stops listening. */
  close(): Promise<void>;
}

/** @internal Each whole-number option's default, least and most. */
export const RELAY_NUMBERS = {
  port: [8787, 0, 65_535],
  maxRooms: [1000, 1, 1_000_000],
  maxConnections: [4000, 1, 1_000_000],
  maxRate: [4000, 1, 1_000_000],
  holdSeconds: [300, 0, 86_400],
} as const;

const KEYS = ['host', 'origins', ...Object.keys(RELAY_NUMBERS), 'emptySeconds', 'createHost'];
/** Bytes. */
const MAX_MESSAGE_BYTES = 2048;
/** ms: between looks for slots to free, and for a connection to become a WebSocket. */
const [SWEEP_PAUSE, UPGRADE_TIME] = [1000, 5000];

/** Starts a WebSocket server that forwards packets within rooms. It rejects with a `'network-error'` if it cannot. */
export async function startRelay(options: RelayOptions = {}): Promise<Relay> {
  const given = readOptions('options', options, KEYS);
  const { host = '127.0.0.1', origins = [], createHost } = given;
  // Node takes an empty host for every interface.
  if (typeof host !== 'string' || host === '') throw invalid('host', host, 'a host name or an IP address');
  const admits = originRule(host, origins);
  const [port, maxRooms, maxConnections, maxRate, holdSeconds] = Object.entries(RELAY_NUMBERS).map(
    ([name, [usual, least, most]]) => readInteger(name, given[name] ?? usual, least, most),
  );
  const emptySeconds = readInteger('emptySeconds', given.emptySeconds ?? holdSeconds, 0, RELAY_NUMBERS.holdSeconds[2]);
  if (createHost !== undefined && typeof createHost !== 'function') {
    throw invalid('createHost', createHost, 'a function that makes a Host');
  }

  // Loaded here, so that the commands that need no relay start without it.
  const { WebSocketServer } = await import('ws');
  const rooms = new Rooms<RelayClient>(maxRooms, createHost as CreateHost | undefined);
  const sockets = new WebSocketServer({
    noServer: true,
    maxPayload: MAX_MESSAGE_BYTES,
    autoPong: false,
    verifyClient: ({ req }, done) => done(admits(req), 403, 'This relay does not admit pages of that origin.'),
  });
  const timeouts = { headersTimeout: UPGRADE_TIME, requestTimeout: UPGRADE_TIME, connectionsCheckingInterval: 1000 };
  const server = createServer(timeouts, (_, response) => {
    response.writeHead(426, { 'content-type': 'text/plain', connection: 'close' });
    response.end('This is a cairn relay. Connect to it with a WebSocket.\n');
  });
  server.maxConnections = maxConnections;
  server.on('upgrade', (request, socket, head) =>
    sockets.handleUpgrade(request, socket, head, (client) => new RelayClient(client, rooms, maxRate)),
  );
  try {
    await once(server.listen(port, host), 'listening');
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const reason = code === 'EADDRINUSE' ? 'the port is in use' : (code ?? message);
    throw new CairnError('network-error', `Cannot listen on ${describe(host)}, port ${port}: ${reason}.`, { cause });
  }
  // Failing to accept one connection, for want of file handles, must not end the others.
  server.on('error', () => {});
  const sweeper = setInterval(() => {
    const now = performance.now();
    rooms.freeLeftBefore(now - 1000 * holdSeconds, now - 1000 * emptySeconds);
  }, SWEEP_PAUSE);

  const bound = server.address() as AddressInfo;
  return {
    url: `ws://${isIPv6(bound.address) ? `[${bound.address}]` : bound.address}:${bound.port}`,
    port: bound.port,
    close() {
      clearInterval(sweeper);
      rooms.close();
      for (const client of sockets.clients) client.terminate();
      server.closeAllConnections();
      return new Promise((resolve) => server.close(() => resolve()));
    },
  };
}
