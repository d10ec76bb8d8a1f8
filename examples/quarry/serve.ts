// Starts a relay and Vite, both on loopback.
import { fileURLToPath } from 'node:url';
import { startRelay } from 'cairn-physics/node';
import { createServer } from 'vite';

const relay = await startRelay({ port: 0, holdSeconds: 3 });
const vite = await createServer({
  root: fileURLToPath(new URL('.', import.meta.url)),
  define: { RELAY_URL: JSON.stringify(relay.url) },
  server: { host: '127.0.0.1', open: !process.argv.includes('--no-open') },
  logLevel: 'warn',
});
await vite.listen();
console.log(`Play at ${vite.resolvedUrls?.local[0]} in one tab or two. Ctrl-C stops.`);
