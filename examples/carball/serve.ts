// Starts a relay with a host in each room, and Vite, both on loopback.
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import react from '@vitejs/plugin-react';
import { Host } from 'cairn-physics/net';
import { startRelay } from 'cairn-physics/node';
import { createServer } from 'vite';
import game from './game.js';
import level from './level.js';

const { values } = parseArgs({ options: { cars: { type: 'string', default: '2' }, 'no-open': { type: 'boolean' } } });
if (!/^[234]$/.test(values.cars)) {
  console.error('--cars must be 2, 3 or 4.');
  process.exit(2);
}
const players = Number(values.cars);

const relay = await startRelay({
  port: 0,
  maxRooms: 16,
  holdSeconds: 5,
  emptySeconds: 120,
  createHost: (room, transport) => new Host(game, { seed: room, players, config: level, transport, startTimeout: 0 }),
});

const vite = await createServer({
  root: fileURLToPath(new URL('.', import.meta.url)),
  cacheDir: 'node_modules/.vite',
  plugins: [react()],
  define: { RELAY_URL: JSON.stringify(relay.url), CARS: players },
  server: { host: '127.0.0.1', open: !values['no-open'] },
  logLevel: 'warn',
});
await vite.listen();
console.log(`Play at ${vite.resolvedUrls?.local[0]} in up to ${players} windows. Ctrl-C stops.`);
