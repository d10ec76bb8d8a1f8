// A room that hosts one match, and saves its replay when the last player has left or the server stops.
import { randomUUID } from 'node:crypto';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Room } from '@colyseus/core';
import { hostRoom } from 'cairn-physics/colyseus';
import game from './game.js';

const folder = process.env.MATCHES ?? 'matches';

// Whoever makes a room says how many play. `hostRoom` refuses what is not a count from 1 to 32.
export class Match extends hostRoom(Room, game, ({ players = 2 }) => ({ players: players as number })) {
  override async onDispose(): Promise<void> {
    super.onDispose();
    // There is no host if the room's options were refused.
    const tick = this.host?.simulation.world.tick;
    if (!tick) return;
    // No part of the path comes from the room: its id and name may be a client's text. The replay's seed is the id.
    const file = join(folder, `${randomUUID()}.cairn`);
    await mkdir(folder, { recursive: true });
    await writeFile(`${file}.part`, this.host.replay().toBytes());
    await rename(`${file}.part`, file);
    console.log(JSON.stringify({ room: this.roomId, ticks: tick, file }));
  }
}
