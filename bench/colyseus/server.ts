// The process that is measured. It answers each message from its parent with a sample.
import { createServer } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { Room, Server } from '@colyseus/core';
import { WebSocketTransport } from '@colyseus/ws-transport';
import { hostRoom } from 'cairn-physics/colyseus';
import game from '../../examples/colyseus/game.js';

/** Counts since the process began. */
export interface Sample {
  readonly port: number;
  readonly seconds: number;
  /** Of all its threads, in the kernel too. */
  readonly cpuSeconds: number;
  /** Of all matches together. */
  readonly ticks: number;
  /** On its sockets, so with the headers of WebSocket and Colyseus. */
  readonly bytesIn: number;
  readonly bytesOut: number;
}

const rooms: Measured[] = [];
class Measured extends hostRoom(Room, game, { players: Number(process.argv[2]), startTimeout: Infinity }) {
  override onCreate(options: unknown): void {
    super.onCreate(options);
    rooms.push(this);
  }
}

const sockets: Socket[] = [];
const http = createServer().on('connection', (socket) => sockets.push(socket));
const server = new Server({ transport: new WebSocketTransport({ server: http }), greet: false });
server.define('shove', Measured);
await server.listen(0, '127.0.0.1');

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

function sendSample(): void {
  const { user, system } = process.cpuUsage();
  process.send?.({
    port: (http.address() as AddressInfo).port,
    seconds: performance.now() / 1000,
    cpuSeconds: (user + system) / 1e6,
    ticks: sum(rooms.map(({ host }) => host.simulation.world.tick)),
    bytesIn: sum(sockets.map(({ bytesRead }) => bytesRead)),
    bytesOut: sum(sockets.map(({ bytesWritten }) => bytesWritten)),
  } satisfies Sample);
}
process.on('message', sendSample).on('disconnect', () => process.exit());
sendSample();
