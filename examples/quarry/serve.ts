// Starts a relay with a host in each room, and Vite, both on loopback.
import { fileURLToPath } from 'node:url';
import { Host } from 'cairn-physics/net';
import { startRelay } from 'cairn-physics/node';
import { createServer } from 'vite';
import game, { PLAYERS } from './game.js';

const relay = await startRelay({
  port: 0,
  maxRooms: 16,
  holdSeconds: 10,
  emptySeconds: 120,
  createHost: (room, transport) => new Host(game, { seed: room, players: PLAYERS, transport, startTimeout: 0 }),
});
const vite = await createServer({
  root: fileURLToPath(new URL('.', import.meta.url)),
  define: { RELAY_URL: JSON.stringify(relay.url) },
  server: { host: '127.0.0.1', open: !process.argv.includes('--no-open') },
  logLevel: 'warn',
});
await vite.listen();
console.log(`Play at ${vite.resolvedUrls?.local[0]} in one tab or two. Ctrl-C stops.`);
