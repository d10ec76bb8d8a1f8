// A client that plays by itself. A page does the same, with keys for its input and `requestAnimationFrame` for its timer.
import type { Room } from '@colyseus/sdk';
import { ColyseusTransport } from 'cairn-physics/colyseus';
import { Session } from 'cairn-physics/net';
import game from './game.js';

/** Two axes that never rest. */
export const steer = (now: number, phase: number) => ({
  x: Math.sin(now / 700 + phase),
  z: Math.cos(now / 1100 + 2 * phase),
});

export async function play(room: Room) {
  // By default Colyseus does not reconnect in a room's first 5 s.
  room.reconnection.minUptime = 0;
  const transport = await ColyseusTransport.join(room);
  const session = new Session(game, { ...transport.seat, transport });
  const phase = transport.seat.localPlayer ?? 0;
  const timer = setInterval(() => {
    const now = performance.now();
    session.update(now, steer(now, phase));
  }, 1000 / 60);
  room.onLeave(() => clearInterval(timer));
  return { room, transport, session };
}
