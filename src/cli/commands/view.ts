// `cairn view`, whose server gives out the viewer's page and the files and the game named, and nothing else.
import { spawn } from 'node:child_process';
import { createReadStream, existsSync, readdirSync, statSync } from 'node:fs';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename, extname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Command } from 'commander';
import { CairnError } from '../../errors.js';
import { withFile } from '../../node/file-error.js';
import { SCENES } from '../../scenes/index.js';
import { bundleForBrowser } from '../engines/bundle.js';
import { GAME, integerFrom, JSON_FLAG } from '../flags.js';
import { loadGame } from '../load-game.js';
import { print, printError, printJson } from '../terminal.js';

interface ViewFlags {
  readonly game?: string;
  readonly port?: number;
  readonly open: boolean;
  readonly json?: boolean;
}

const OPENERS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ['open'],
  win32: ['rundll32', 'url.dll,FileProtocolHandler'],
};

export function addViewCommand(program: Command): void {
  program
    .command('view')
    .description('show a replay or a built-in scene in the browser')
    .argument('[file]', `a replay file, or a scene to run (${[...SCENES.keys()].join(', ')})`)
    .argument('[other]', 'a second replay, to compare with the first')
    .option('--game <game>', `run the players' inputs through the game's code: ${GAME}`)
    .option('--port <number>', 'the port, on loopback (default: any that is free)', integerFrom(0, 65_535))
    .option('--no-open', 'do not open a browser')
    .option(...JSON_FLAG)
    .action(view);
}

async function view(file: string | undefined, other: string | undefined, flags: ViewFlags): Promise<void> {
  const isScene = file !== undefined && other === undefined && SCENES.has(file) && !isFile(file);
  if (!isScene && file !== undefined && other === undefined && !existsSync(file) && extname(file) === '') {
    const scenes = [...SCENES.keys()].join(', ');
    throw new CairnError('file-error', `${file} is neither a file nor a built-in scene (${scenes}).`);
  }
  const files = isScene ? [] : [file, other].filter((path) => path !== undefined);
  const game = flags.game === undefined ? undefined : await gameModule(flags.game);
  // The page is built beside the command.
  const server = await serveViewer(fileURLToPath(new URL('viewer', import.meta.url)), files, flags.port ?? 0, game);
  const url = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/${isScene ? `?scene=${file}` : ''}`;
  if (flags.json) printJson({ ok: true, url });
  else print(`The viewer is at ${url} until you press Ctrl-C.`);
  if (flags.open) openBrowser(url);
}

/** The text of a module whose default export is the game or, as the page has the scenes, a scene's name. */
async function gameModule(game: string): Promise<string> {
  if (SCENES.has(game)) return `export default ${JSON.stringify(game)};`;
  // Its faults are told here, as by the other commands.
  await loadGame(game);
  const contents = `import game from ${JSON.stringify(resolve(game))}; export default game.default ?? game;`;
  return bundleForBrowser(contents, game);
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

function openBrowser(url: string): void {
  const [command, ...flags] = OPENERS[process.platform] ?? ['xdg-open'];
  const explain = (): void => printError('No browser could be opened. Open the address yourself.');
  spawn(command, [...flags, url], { stdio: 'ignore', detached: true })
    .on('error', explain)
    .on('exit', (code) => code && explain())
    .unref();
}

const LOOPBACK = '127.0.0.1';

const TYPES: Readonly<Record<string, string>> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.txt': 'text/plain; charset=utf-8',
};
const HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy': policy('wasm-unsafe-eval'),
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};
/** A worker is under the policy that its script came with, and the page is not. Only the worker starts a sealed engine. */
const SCRIPT_HEADERS = { ...HEADERS, 'content-security-policy': policy('unsafe-eval') };

function policy(evaluation: string): string {
  return `default-src 'self'; script-src 'self' '${evaluation}'; base-uri 'none'; frame-ancestors 'none'`;
}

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

/** What the server says itself, by address. */
type Texts = ReadonlyMap<string, readonly [text: string, type: string]>;

function respond(routes: Routes, texts: Texts, request: IncomingMessage, response: ServerResponse): void {
  const reply = (status: number, text: string, type = TYPES['.txt']): void => {
    response.writeHead(status, { ...HEADERS, 'content-type': type }).end(text);
  };
  const [address] = (request.url ?? '').split('?');
  const [route, text] = [routes.get(address), texts.get(address)];
  if (!OWN_HOST.test(request.headers.host ?? '')) reply(403, `Use ${LOOPBACK} or localhost.`);
  else if (request.method !== 'GET' && request.method !== 'HEAD') reply(405, 'Only GET and HEAD are served.');
  else if (text) reply(200, ...text);
  else if (!route) reply(404, 'There is nothing here.');
  else {
    // Read anew each time, so that a reload shows a recording that has grown.
    const stream = createReadStream(route.path);
    const headers = route.type === TYPES['.js'] ? SCRIPT_HEADERS : HEADERS;
    response.on('close', () => stream.destroy());
    stream.on('ready', () => stream.pipe(response.writeHead(200, { ...headers, 'content-type': route.type })));
    stream.on('error', ({ code }: NodeJS.ErrnoException) => {
      if (response.headersSent) response.destroy();
      else reply(404, `${basename(route.path)} can no longer be read (${code}).`);
    });
  }
}

/** Port 0 is any that is free. `game` is the text of the module from which the page takes its game. */
export function serveViewer(
  pageFolder: string,
  files: readonly string[],
  port: number,
  game = 'export default undefined;',
): Promise<Server> {
  const routes = routesOf(pageFolder, files);
  const shortNames = files.map((file) => basename(file));
  const names = new Set(shortNames).size === files.length ? shortNames : files;
  const texts: Texts = new Map([
    ['/files', [JSON.stringify(names), 'application/json']],
    ['/game.js', [game, TYPES['.js']]],
  ]);
  const server = createServer((request, response) => respond(routes, texts, request, response));
  return new Promise((done, fail) => {
    server.once('error', (cause: NodeJS.ErrnoException) => {
      const reason = cause.code === 'EADDRINUSE' ? 'it is in use. Choose another with --port' : cause.message;
      fail(new CairnError('network-error', `Cannot listen on port ${port}: ${reason}.`, { cause }));
    });
    server.listen(port, LOOPBACK, () => done(server));
  });
}
