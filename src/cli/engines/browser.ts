// Runs the bundle in a headless browser, with no driver: a page on the loopback address asks for work and reports back.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { BUNDLE } from './bundle.js';
import { hearLine, type Launch, type Link, type Listener, Program, readAsBase64 } from './link.js';

/** Readies an empty profile folder, and says how to open the page in it. */
export type Launcher = (profile: string, page: URL) => Launch;

const PAGE = `<!doctype html><title>cairn verify</title><link rel="icon" href="data:,"><script>
new Worker('worker.js', { type: 'module' }).onerror = (event) =>
  fetch('failure', { method: 'POST', body: event.message || 'The bundle did not load.' });
</script>`;

// Verifying never yields, so only a synchronous request can tell of its progress.
const WORKER = `import { start } from './${BUNDLE}';
function post(path, body) {
  const request = new XMLHttpRequest();
  request.open('POST', path, false);
  request.send(body);
  return request.responseText;
}
const [browser] = /(Firefox|Chrome)\\/\\d+/.exec(navigator.userAgent) ?? [navigator.userAgent];
const verify = start(browser.replace('/', ' '), (line) => post('report', line));
try {
  for (;;) await verify(post('next'));
} catch (error) {
  post('failure', String(error));
}`;

export const launchChromium: Launcher = (profile, page) => ({
  args: [
    '--headless',
    '--disable-gpu',
    '--disable-quic',
    '--no-first-run',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
    '--disable-dev-shm-usage',
    '--no-proxy-server',
    `--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE ${page.hostname}`,
    // Chromium does not start as root with its sandbox on.
    ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
    `--user-data-dir=${profile}`,
    page.href,
  ],
});

export const launchFirefox: Launcher = (profile, page) => {
  // Firefox has no one switch for its background requests, so they go to our server as a proxy, which refuses them.
  const preferences = {
    'network.proxy.type': 1,
    'network.proxy.http': page.hostname,
    'network.proxy.http_port': Number(page.port),
    'network.proxy.ssl': page.hostname,
    'network.proxy.ssl_port': Number(page.port),
    'network.proxy.allow_bypass': false,
    'network.proxy.failover_direct': false,
    'network.dns.disabled': true,
    'network.trr.mode': 5,
    'network.captive-portal-service.enabled': false,
    'network.connectivity-service.enabled': false,
    'browser.shell.checkDefaultBrowser': false,
    'browser.startup.homepage_override.mstone': 'ignore',
    'datareporting.policy.dataSubmissionEnabled': false,
  };
  const lines = Object.entries(preferences).map(([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});\n`);
  writeFileSync(join(profile, 'user.js'), lines.join(''));
  // Whatever its profile, Firefox makes folders in its home. So as root it does not start in a home that is another user's.
  const env = { HOME: profile, XDG_CONFIG_HOME: undefined, XDG_CACHE_HOME: undefined };
  return { args: ['--headless', '--no-remote', '--profile', profile, page.href], env };
};

export async function startBrowser(
  program: string,
  launch: Launcher,
  folder: string,
  listener: Listener,
): Promise<Link> {
  // Other users of the machine can reach the port, but cannot guess the path.
  const root = `/${randomUUID()}/`;
  const files = new Map<string, string | Buffer>([
    ['', PAGE],
    ['worker.js', WORKER],
    [BUNDLE, readFileSync(join(folder, BUNDLE))],
  ]);
  let replay: string | undefined;
  let asking: ServerResponse | undefined;
  const handOver = (): void => {
    if (replay === undefined || !asking) return;
    asking.end(replay);
    [replay, asking] = [undefined, undefined];
  };
  const answer = async (request: IncomingMessage, response: ServerResponse): Promise<unknown> => {
    if (!request.url?.startsWith(root)) return response.writeHead(404).end();
    const name = request.url.slice(root.length);
    response.setHeader('Content-Type', `text/${name === '' ? 'html' : 'javascript'}; charset=utf-8`);
    if (name === 'next') {
      asking = response;
      return handOver();
    }
    if (name === 'report') hearLine(await text(request), listener);
    if (name === 'failure') listener.fail(await text(request));
    return response.end(files.get(name));
  };
  const server = createServer((request, response) => answer(request, response).catch(() => response.destroy()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const page = new URL(`http://127.0.0.1:${(server.address() as AddressInfo).port}${root}`);
  const browser = new Program(program, launch(mkdtempSync(join(folder, 'profile-')), page), folder, listener);
  return {
    send(file) {
      replay = readAsBase64(file);
      handOver();
    },
    async close() {
      await browser.stop();
      server.close();
      server.closeAllConnections();
    },
  };
}
