// These tests need Colyseus and Node 22, so `.ci/colyseus` runs them, with Node's own runner, in a project that has both.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout } from 'node:timers/promises';

/** Gives the first truthy result. */
export async function until(check) {
  for (const end = Date.now() + 60_000; Date.now() < end; await setTimeout(20)) {
    const result = await check();
    if (result) return result;
  }
  assert.fail(`This never held: ${check}`);
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Waits until each has confirmed so many ticks past the latest of them, as a player or a spectator. */
export async function playOn(players, ticks) {
  const goal = Math.max(...players.map(({ session }) => session.confirmedTick)) + ticks;
  await until(() => players.every(({ session }) => session.status === 'running' && session.confirmedTick >= goal));
}

/** Closes the socket as a page that is unloaded does, with no word to the room, and gives the token to come back with. */
export function unload({ room }) {
  room.reconnection.enabled = false;
  room.connection.close();
  return room.reconnectionToken;
}
