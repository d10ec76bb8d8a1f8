// The two-browser example of docs/multiplayer.md, as a reader would run it.
import { spawn } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startRelay } from 'cairn-physics/node';
import { createServer } from 'vite';
import { expect, onTestFinished, test } from 'vitest';
import { launchChromium } from '../../scripts/browser.js';
import { examplesOf, toJavaScript } from '../../scripts/examples.js';
import { ROOT } from '../cli/run.js';
import { scratchFolder } from '../node/scratch.js';

const root = scratchFolder();

function writeProject(port: number): void {
  const page = readFileSync(`${ROOT}docs/multiplayer.md`, 'utf8');
  const [game] = examplesOf(page)[0].code.split('const network');
  const [main, host] = [...page.matchAll(/```js\n(.*?)```/gs)].map(([, code]) => code.replace('8787', `${port}`));
  mkdirSync(join(root, 'node_modules'));
  symlinkSync(ROOT, join(root, 'node_modules/cairn-physics'), 'junction');
  writeFileSync(join(root, 'package.json'), '{ "type": "module" }');
  writeFileSync(join(root, 'host.js'), host);
  writeFileSync(join(root, 'index.html'), `<link rel="icon" href="data:,">${/`(<canvas.*?)`/.exec(page)[1]}`);
  writeFileSync(join(root, 'game.js'), toJavaScript(`${game}export default game;`));
  writeFileSync(join(root, 'main.js'), `${main}Object.assign(window, { session, transport });`);
}

test('one window plays alone, a second joins and is reloaded, and they agree', async () => {
  const probe = await startRelay({ port: 0 });
  await probe.close();
  writeProject(probe.port);
  const host = spawn(process.execPath, ['host.js'], { cwd: root, stdio: 'inherit' });
  onTestFinished(() => void host.kill());
  const server = await createServer({ root, logLevel: 'error', server: { host: '127.0.0.1', port: 0 } });
  await server.listen();
  const browser = await launchChromium();
  onTestFinished(() => Promise.all([browser.close(), server.close()]));

  const errors = [];
  const open = async () => {
    const page = await browser.newPage();
    page.setDefaultTimeout(90_000);
    page.on('pageerror', (error) => errors.push(error.message));
    await page.goto(server.resolvedUrls.local[0]);
    await page.waitForFunction("window.session?.status === 'running'");
    return page;
  };
  const first = await open();
  const second = await open();
  await second.reload();
  await second.waitForFunction("window.session?.status === 'running'");
  expect(await second.evaluate('transport.slot')).toBe(1);

  await second.keyboard.down('ArrowRight');
  await first.waitForFunction('session.simulation.world.getBody(session.simulation.state.balls[1]).position.x > 4');
  const tick = await first.evaluate('session.confirmedTick');
  await second.waitForFunction(`session.confirmedTick >= ${tick}`);
  const [a, b] = await Promise.all(
    [first, second].map((page) => page.evaluate(`session.replay().seek(${tick}).hash()`)),
  );
  expect([a, errors]).toEqual([b, []]);
});
