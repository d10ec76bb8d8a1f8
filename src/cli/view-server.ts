// Serves the viewer's page and the files named, and nothing else.
import { createReadStream, readdirSync, statSync } from 'node:fs';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { basename, extname, join, resolve } from 'node:path';
import { CairnError } from '../errors.js';
import { withFile } from '../node/file-error.js';

export const LOOPBACK = '127.0.0.1';

const TYPES: Readonly<Record<string, string>> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.txt': 'text/plain; charset=utf-8',
};
const HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy':
    "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; base-uri 'none'; frame-ancestors 'none'",
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};
/** A site whose name is made to point at this machine sends that name, and is refused. A tunnel may change the port. */
const OWN_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

/** An address is only ever a key of this map, never a path. */
type Routes = ReadonlyMap<string, { readonly path: string; readonly type: string }>;

function routesOf(pageFolder: string, files: readonly string[]): Routes {
  const routes = new Map<string, { path: string; type: string }>();
  for (const name of withFile('read', pageFolder, () =>
    readdirSync(pageFolder, { recursive: true, encoding: 'utf8' }),
  )) {
    const address = name === 'index.html' ? '/' : `/${name.replaceAll('\\', '/')}`;
    if (TYPES[extname(name)]) routes.set(address, { path: join(pageFolder, name), type: TYPES[extname(name)] });
  }
  files.forEach((file, index) => {
    const stats = withFile('read', file, () => statSync(file));
    const kind = stats.isDirectory() ? 'a folder' : 'not a regular file';
    if (!stats.isFile()) throw new CairnError('file-error', `Cannot read ${file}: it is ${kind}.`);
    routes.set(`/files/${index}`, { path: resolve(file), type: 'application/octet-stream' });
  });
  return routes;
}

function respond(routes: Routes, names: readonly string[], request: IncomingMessage, response: ServerResponse): void {
  const reply = (status: number, text: string, type = TYPES['.txt']): void => {
    response.writeHead(status, { ...HEADERS, 'content-type': type }).end(text);
  };
  const [address] = (request.url ?? '').split('?');
  const route = routes.get(address);
  if (!OWN_HOST.test(request.headers.host ?? '')) reply(403, `Use ${LOOPBACK} or localhost.`);
  else if (request.method !== 'GET' && request.method !== 'HEAD') reply(405, 'Only GET and HEAD are served.');
  else if (address === '/files') reply(200, JSON.stringify(names), 'application/json');
  else if (!route) reply(404, 'There is nothing here.');
  else {
    // Read anew each time, so that a reload shows a recording that has grown.
    const stream = createReadStream(route.path);
    response.on('close', () => stream.destroy());
    stream.on('ready', () => stream.pipe(response.writeHead(200, { ...HEADERS, 'content-type': route.type })));
    stream.on('error', ({ code }: NodeJS.ErrnoException) => {
      if (response.headersSent) response.destroy();
      else reply(404, `${basename(route.path)} can no longer be read (${code}).`);
    });
  }
}

/** Port 0 is any that is free. */
export function serveViewer(pageFolder: string, files: readonly string[], port: number): Promise<Server> {
  const routes = routesOf(pageFolder, files);
  const shortNames = files.map((file) => basename(file));
  const names = new Set(shortNames).size === files.length ? shortNames : files;
  const server = createServer((request, response) => respond(routes, names, request, response));
  return new Promise((done, fail) => {
    server.once('error', (cause: NodeJS.ErrnoException) => {
      const reason = cause.code === 'EADDRINUSE' ? 'it is in use. Choose another with --port' : cause.message;
      fail(new CairnError('network-error', `Cannot listen on port ${port}: ${reason}.`, { cause }));
    });
    server.listen(port, LOOPBACK, () => done(server));
  });
}
