import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, expect, test } from 'vitest';
import { serveViewer } from '../../src/cli/commands/view.js';
import { cairnIn, ROOT } from '../cli/run.js';
import { scratchFolder } from '../node/scratch.js';

const PAGE = `${ROOT}dist/viewer`;
const folder = scratchFolder();
const [named, gone] = ['a <b>.cairn', 'gone.cairn', 'secret.cairn'].map((name) => {
  writeFileSync(join(folder, name), name);
  return join(folder, name);
});
const server = await serveViewer(PAGE, [named, gone], 0);
const { address, port } = server.address();
afterAll(() => server.close());

async function get(path: string, options = {}) {
  const [response] = await once(request({ host: address, port, path, agent: false, ...options }).end(), 'response');
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

test('it serves the page, all that the page needs, and the files named, on loopback', async () => {
  expect(address).toBe('127.0.0.1');
  const { body, headers } = await get('/?scene=yard');
  expect(headers['content-security-policy']).toMatch(/^default-src 'self';/);
  const needs = [...body.matchAll(/(?:src|href)="([^"]+)"/g)].map(([, link]) => link);
  expect(needs.length).toBeGreaterThan(2);
  for (const link of needs) expect((await get(link.replace(/^\./, ''))).status).toBe(200);
  expect(JSON.parse((await get('/files')).body)).toEqual(['a <b>.cairn', 'gone.cairn']);
  expect((await get('/files/0')).body).toBe('a <b>.cairn');
});

test('it serves nothing else', async () => {
  const paths = [
    '/files/2',
    '/files/secret.cairn',
    '/../cli.js',
    '/%2e%2e/cli.js',
    '/assets/../../cli.js',
    '/assets',
    '/%',
  ];
  for (const path of paths) expect((await get(path)).status, path).toBe(404);
  expect((await get('/files/0', { method: 'POST' })).status).toBe(405);
});

test('it refuses a request that was meant for another host name', async () => {
  const statusFor = async (host: string) => (await get('/files/0', { headers: { host } })).status;
  for (const host of ['example.test', `localhost.example.test:${port}`, `127.0.0.1.example.test:${port}`]) {
    expect(await statusFor(host), host).toBe(403);
  }
  expect(await statusFor('localhost:9000')).toBe(200);
});

test('a file that has gone, and a port that is taken, are explained', async () => {
  rmSync(gone);
  expect(await get('/files/1')).toMatchObject({ status: 404, body: 'gone.cairn can no longer be read (ENOENT).' });
  await expect(serveViewer(PAGE, [], port)).rejects.toThrow(/it is in use/);
  expect(() => serveViewer(PAGE, [folder], 0)).toThrow(/it is a folder/);
  expect(cairnIn(folder)('view gone.cairn --no-open')).toMatchObject({
    status: 2,
    stderr: 'cairn: Cannot read gone.cairn: there is no such file or folder.\n',
  });
});

test('a mistyped scene is answered with the list of scenes', () => {
  const stderr = expect.stringMatching(/^cairn: quary is neither a file nor a built-in scene \(.*\bquarry\b.*\)\.\n$/);
  expect(cairnIn(folder)('view quary --no-open')).toMatchObject({ status: 2, stderr });
});

test("the page's copy of the engine keeps its constants, and has its arithmetic written out", () => {
  const scripts = readdirSync(`${PAGE}/assets`).map((name) => readFileSync(`${PAGE}/assets/${name}`, 'utf8'));
  const engines = scripts.filter((script) => /^const FIXED_ONE = /m.test(script));
  expect(engines).toHaveLength(1);
  expect(engines[0].match(/^\tlet (\$unused\d, )*\$0\b/gm).length).toBeGreaterThan(100);
});
