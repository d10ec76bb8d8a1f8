// The process that is measured. Its clock is its parent's, who sends the time of each frame and gets a sample back.
import { createServer } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { Room, Server } from '@colyseus/core';
import { WebSocketTransport } from '@colyseus/ws-transport';
import { hostRoom } from 'cairn-physics/colyseus';
import game from '../../examples/colyseus/game.js';

/** Counts since the process began. */
export interface Sample {
  readonly port: number;
  /** Of all its threads, in the kernel too. */
  readonly cpuSeconds: number;
  /** Of all matches together. */
  readonly ticks: number;
  /** On its sockets, so with the headers of WebSocket and Colyseus. */
  readonly bytesIn: number;
  readonly bytesOut: number;
}

let now = 0;
performance.now = () => now;

const rooms: Measured[] = [];
class Measured extends hostRoom(Room, game, { players: Number(process.argv[2]), startTimeout: Infinity }) {
  timer = { call: (): void => {}, pause: Infinity };

  override setSimulationInterval(call: (ms: number) => void, pause: number): void {
    this.timer = { call: () => call(pause), pause };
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
    cpuSeconds: (user + system) / 1e6,
    ticks: sum(rooms.map(({ host }) => host.simulation.world.tick)),
    bytesIn: sum(sockets.map(({ bytesRead }) => bytesRead)),
    bytesOut: sum(sockets.map(({ bytesWritten }) => bytesWritten)),
  } satisfies Sample);
}

function runFrame(end: number): void {
  const [start, calls] = [now, Math.round((end - now) / rooms[0].timer.pause)];
  for (let call = 1; call <= calls; call++) {
    now = start + ((end - start) * call) / calls;
    for (const { timer } of rooms) timer.call();
  }
  sendSample();
}

// The clients' packets were sent before the time was, so all are read by the next turn of the event loop.
process.on('message', (time) => setImmediate(runFrame, time as number)).on('disconnect', () => process.exit());
sendSample();
