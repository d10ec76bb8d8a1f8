// Run in a project that has the package installed, with a module of it and the file of what Node prints for that.
// The module must print the same from a default Vite production build, both in the page and in a worker.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { build, preview } from 'vite';
import { launchChromium } from './browser.js';

const [module, expected] = process.argv.slice(2);

/** A module that runs the given one, waits for its default export, and passes what it printed to `done`. */
function capturing(done: string): string {
  return `import * as fixed from 'cairn-physics/fixed';
    import * as net from 'cairn-physics/net';
    Object.assign(globalThis, { fixed, net }); // so that they are not shaken out
    let printed = '';
    console.log = (...values) => { printed += values.join(' ') + '\\n'; };
    import(${JSON.stringify(`./${module}`)}).then((module) => module.default).then(() => printed, String).then(${done});`;
}

writeFileSync('index.html', '<script type="module" src="page.js"></script>');
writeFileSync('worker.js', capturing('postMessage'));
writeFileSync(
  'page.js',
  `${capturing('(text) => { globalThis.inPage = text; }')}
  const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
  worker.onmessage = worker.onerror = (event) => { globalThis.inWorker = event.data ?? String(event.message); };`,
);

await build({ logLevel: 'warn' });
const browser = await launchChromium();
const server = await preview({ preview: { host: '127.0.0.1', port: 0 } });
try {
  const page = await browser.newPage();
  page.on('pageerror', (error) => console.error(error));
  await page.goto(server.resolvedUrls?.local[0] as string);
  for (const place of ['inPage', 'inWorker']) {
    const printed = await page.waitForFunction(`globalThis.${place}`);
    assert.equal(await printed.jsonValue(), readFileSync(expected, 'utf8'));
  }
  console.log('A Vite build prints the same in a page and in a worker.');
} finally {
  await Promise.all([browser.close(), server.close()]);
}
