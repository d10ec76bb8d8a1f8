// Starts a relay, the host of one match, and Vite, all on loopback.
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import react from '@vitejs/plugin-react';
import { Host, WebSocketTransport } from 'cairn-physics/net';
import { startRelay } from 'cairn-physics/node';
import { createServer } from 'vite';
import { WebSocket } from 'ws';
import game from './game.js';
import level from './level.js';

const { values } = parseArgs({ options: { cars: { type: 'string', default: '2' }, 'no-open': { type: 'boolean' } } });
if (!/^[234]$/.test(values.cars)) {
  console.error('--cars must be 2, 3 or 4.');
  process.exit(2);
}
const match = { seed: 'carball', players: Number(values.cars) };

const relay = await startRelay({ port: 0, holdSeconds: 3 });
const transport = await WebSocketTransport.join(() => new WebSocket(relay.url), { room: 'carball', slot: 63 });
const host = new Host(game, { ...match, config: level, transport, startTimeout: 0 });
setInterval(() => host.update(performance.now()), 5);

const vite = await createServer({
  root: fileURLToPath(new URL('.', import.meta.url)),
  cacheDir: 'node_modules/.vite',
  plugins: [react()],
  define: { RELAY_URL: JSON.stringify(relay.url), MATCH: JSON.stringify(match) },
  server: { host: '127.0.0.1', open: !values['no-open'] },
  logLevel: 'warn',
});
await vite.listen();
console.log(`Play at ${vite.resolvedUrls?.local[0]} in up to ${match.players} windows. Ctrl-C stops.`);
