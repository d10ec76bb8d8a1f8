// @module-tag slow
// The examples of release 0.1.0, as they were written, against the built package. Left out are the commands for a clone
// of the repository, in the README and on the page of performance.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { startRelay } from 'cairn-physics/node';
import ts from 'typescript';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { toJavaScript } from '../../scripts/examples.js';
import { CLI, cairnIn, ROOT } from '../cli/run.js';
import { errorsIn, userProject } from '../support/user-project.js';
import { openRelease, upgradeStepsSince } from './release.js';

const release = openRelease('0.1.0');
const [modules, scripts, shell, yaml] = ['ts', 'js', 'sh', 'yaml'].map(release.examples);
const project = userProject(Object.values(modules), ['vitest', 'fast-check', 'ws']);
const cairn = cairnIn(project.folder);

/** What each example's comments say that it prints. Messages may be reworded, so only their facts are here. */
const PRINTS: Record<string, RegExp> = {
  'README.md:19': /^0\.30 true\n[0-9a-f]{16}\ntrue\n$/,
  'docs/bodies.md:6': /^2\.79 true\n$/,
  'docs/bodies.md:79': /^2\n$/,
  'docs/bodies.md:133': /^0 true 10\ntrue\n$/,
  'docs/character.md:6': /^$/,
  'docs/errors.md:6': /^out-of-range mass .*0\.0001.*10000000/,
  'docs/fixed.md:13': /^5 1024\n$/,
  'docs/fixed.md:39': /^1\.1986 5242880\n$/,
  'docs/joints.md:7': /^1\.50\n$/,
  'docs/joints.md:76': /^4\.0\n$/,
  'docs/mergesplit.md:6': /^true true\n.*reason: 'load'/s,
  'docs/mergesplit.md:117': /^\d+ 2 merged into 1\n31 2 left 1: /,
  'docs/multiplayer.md:11': /^running true\ntrue\n$/,
  'docs/queries.md:7': /^true 4\n4\.75\n$/,
  'docs/queries.md:84': /^Goal by body 2\n$/,
  'docs/queries.md:103': /^2\n$/,
  'docs/recording.md:7': /^120 ticks .*\n1\n$/,
  'docs/recording.md:107': /^true\n$/,
  'docs/shapes.md:18': /points: \[([^,]+,){11}[^,]+\]/,
  'docs/testing.md:17': /^Tick 1 .*state\.score: 1 /s,
  'docs/testing.md:87': /cairn-failures.coins-\w+\.cairn\n3\n$/,
  'docs/testing.md:136': /^$/,
};

const [ROLLING] = modules['docs/multiplayer.md:11'].split('const network');

beforeAll(() => {
  for (const [path, bytes] of Object.entries(release.files)) {
    if (path.startsWith('examples/testing/')) project.write(path.replace('examples/testing/', ''), bytes);
  }
});

test('no example is left out', () => {
  expect(Object.keys(modules)).toEqual(Object.keys(PRINTS));
  expect([scripts, shell, yaml].map(Object.keys)).toEqual([
    ['docs/multiplayer.md:48', 'docs/multiplayer.md:215', 'docs/testing.md:176'],
    ['README.md:10', 'docs/cli.md:3', 'docs/performance.md:305', 'docs/viewer.md:3'],
    ['docs/determinism.md:77'],
  ]);
});

test.each(Object.entries(modules))('%s compiles, and prints what it said', (place, code) => {
  expect(project.errorsOf(code)).toEqual([]);
  expect(project.run(code)).toMatchObject({ status: 0, stderr: '', stdout: expect.stringMatching(PRINTS[place]) });
});

describe('the multiplayer page', () => {
  /** As much of a page as the example uses, with the right arrow held. It prints the status line of each frame. */
  const PAGE = `import Socket from 'ws';
    const context = { reset() {}, arc() {}, fill() {}, fillText: (text) => console.log(text) };
    Object.assign(globalThis, {
      WebSocket: class extends Socket { constructor(url) { super(url, { origin: 'http://127.0.0.1:5173' }); } },
      location: { hostname: '127.0.0.1' },
      sessionStorage: { getItem: () => null, setItem() {} },
      document: { querySelector: () => ({ getContext: () => context }) },
      addEventListener: (type, listener) => type === 'keydown' && listener({ key: 'ArrowRight' }),
      requestAnimationFrame: (frame) => setTimeout(() => frame(performance.now()), 16),
    });`;

  test('plays alone through a relay, and then with a second window', async () => {
    const relay = await startRelay({ port: 0 });
    onTestFinished(() => relay.close());
    project.write('page/page.js', PAGE);
    project.write('page/game.js', toJavaScript(`${ROLLING}export default game;`));
    const main = scripts['docs/multiplayer.md:48'].replace('8787', `${relay.port}`);
    const path = project.write('page/main.js', `import './page.js';\n${main}`);
    for (const _ of ['first', 'second']) {
      const window = spawn(process.execPath, [path], { stdio: ['ignore', 'pipe', 'inherit'] });
      onTestFinished(() => void window.kill());
      let shown = '';
      window.stdout.on('data', (text) => (shown += text));
      await expect.poll(() => shown, { timeout: 50_000 }).toMatch(/running, confirmed to tick [1-9]\d/);
    }
  });

  test("plays over the transport of one's own room server", () => {
    const [server, browser] = scripts['docs/multiplayer.md:215'].split('// In the browser:');
    const { stdout, stderr } = project.run(`${ROLLING}
      import { EventEmitter } from 'node:events';
      const rooms = new Map();
      function serve(socket, room, slot) { ${server} }
      function connect(socket) { ${browser} return transport; }
      const sessions = [0, 1].map((localPlayer) => {
        const [up, down] = [new EventEmitter(), new EventEmitter()];
        const to = (name) => rooms.get(name) ?? new EventEmitter();
        serve({ on: up.on.bind(up), join: (name) => rooms.set(name, down), to }, 'roll', localPlayer);
        const transport = connect({ connected: true, on: down.on.bind(down), emit: up.emit.bind(up) });
        return new Session(game, { seed: 'a', players: 2, localPlayer, transport });
      });
      for (let frame = 0; frame < 120; frame++) for (const each of sessions) each.update(frame * 17, { push: 1 });
      console.log(sessions.map(({ status, confirmedTick }) => status + ' ' + (confirmedTick > 60)).join());`);
    expect({ stdout, stderr }).toEqual({ stdout: 'running true,running true\n', stderr: '' });
  });
});

describe('the command', () => {
  const linesOf = (code: string) => Array.from(code.matchAll(/npx cairn (.*?) *(?:#.*)?$/gm), ([, line]) => line);

  // test/cli/demo.e2e.ts runs the demo.
  test.each(linesOf(shell['docs/cli.md:3']).filter((line) => line !== 'demo'))('cairn %s', (line) => {
    expect(cairn(line)).toMatchObject({ status: 0, stderr: '' });
  });

  test.each(linesOf(shell['docs/viewer.md:3']))('cairn %s', async (line) => {
    const replay = release.files['examples/testing/test/replays/straight.cairn'];
    const [cwd] = ['match', 'mine', 'theirs'].map((name) => join(project.write(`view/${name}.cairn`, replay), '..'));
    const viewer = spawn(process.execPath, [CLI, ...line.split(' '), '--no-open', '--json'], { cwd });
    onTestFinished(() => void viewer.kill());
    const [printed] = await once(viewer.stdout, 'data');
    expect((await fetch(JSON.parse(printed).url)).status).toBe(200);
  });

  test("verifies a shard of that release's replays, as the workflow does, on Node alone", () => {
    const [, line] = /npx cairn (.*?\.xml)/s.exec(yaml['docs/determinism.md:77']);
    project.write('src/game.ts', release.files['examples/testing/game.ts']);
    project.write('replays/straight.cairn', release.files['examples/testing/test/replays/straight.cairn']);
    const filled = line
      .replace(/".*"/, 'node')
      .replace(/\$\{\{.*?\}\}/, '1')
      .replace(/\s+/g, ' ');
    const { status, stdout } = cairn(`${filled} --json`);
    expect([status, JSON.parse(stdout).results]).toMatchObject([0, [{ status: 'ok', ticks: 90 }]]);
  });
});

describe('examples/testing', () => {
  const { scripts: tasks } = JSON.parse(release.text('examples/testing/package.json'));

  test('compiles', () => {
    const config = JSON.parse(release.text('examples/testing/tsconfig.json'));
    const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, project.folder);
    const paths = ['game.ts', 'test/setup.ts', 'test/game.test.ts'].map((path) => join(project.folder, path));
    const program = ts.createProgram(paths, { ...options, types: [] });
    expect(paths.flatMap((path) => errorsIn(program.getSourceFile(path), program))).toEqual([]);
  });

  test.each(['synctest', 'verify'])('npm run %s', (name) => {
    expect(cairn(tasks[name].replace('cairn ', ''))).toMatchObject({ status: 0, stderr: '' });
  });

  test("passes its tests, and the page's example of matchers, after the step for golden replays", () => {
    expect(upgradeStepsSince('0.1.0')).toContainEqual(expect.stringContaining('`vitest -u`'));
    project.write('test/matchers.test.js', scripts['docs/testing.md:176']);
    const { stdout } = project.node(`${ROOT}node_modules/vitest/vitest.mjs`, 'run', '-u', '--reporter=json');
    expect(JSON.parse(stdout)).toMatchObject({ success: true, numPassedTests: 6 });
  });
});
