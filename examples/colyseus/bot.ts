// Joins a match, plays for ten seconds and leaves. Its argument is the address of any of the server's processes.
import { setTimeout } from 'node:timers/promises';
import { Client } from '@colyseus/sdk';
import { play } from './player.js';

const client = new Client(process.argv[2] ?? 'http://127.0.0.1:2567');
const { room, transport, session } = await play(await client.joinOrCreate('shove', { players: 2 }));
await setTimeout(10_000);
const { confirmedTick, simulation } = session;
console.log(
  `Player ${transport.seat.localPlayer} of ${room.roomId}: score ${simulation.state.score} at tick ${confirmedTick}`,
);
session.close();
if (transport.isOnline) await room.leave();
