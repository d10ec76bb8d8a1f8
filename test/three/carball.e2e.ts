// It runs on a copy of the example, in a project of its own, since it edits a file to see it reloaded.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { serve } from '../../scripts/browser.js';
import { CLI, ROOT } from '../cli/run.js';
import { scratchFolder } from '../node/scratch.js';
import { coverOf, duplicate, leaveAndComeBack, NO_WEBGL, readSession, useTabs } from '../quarry/tabs.js';
import { PATIENCE, textOf } from '../viewer/pages.js';

const openTab = await useTabs();
const project = scratchFolder();
const file = (name: string) => join(project, name);
cpSync(`${ROOT}examples/carball`, project, { recursive: true, filter: (path) => !path.endsWith('node_modules') });
writeFileSync(file('package.json'), '{ "type": "module" }');
mkdirSync(file('node_modules'));
symlinkSync(ROOT, file('node_modules/cairn-physics'), 'junction');
for (const name of readdirSync(`${ROOT}node_modules`).filter((name) => !name.startsWith('.')))
  symlinkSync(`${ROOT}node_modules/${name}`, file(`node_modules/${name}`), 'junction');

const { url, stop } = await serve('--import', 'tsx', file('serve.ts'), '--no-open');
afterAll(stop);

async function enter(url: string) {
  const page = await openTab(url, { width: 320, height: 240 });
  await page.evaluate(() => {
    globalThis.hashes = {};
    new MutationObserver(() => {
      const [, tick, hash] = document.querySelector('#figures')?.textContent.split(' ') ?? [];
      if (hash) globalThis.hashes[tick] = hash;
    }).observe(document.body, { subtree: true, characterData: true });
  });
  await textOf(page, '#figures').toMatch(/^running/);
  await page.waitForFunction(() => globalThis.instanced > 0);
  return page;
}

const tickOf = async (page) => Number((await page.textContent('#figures')).split(' ')[1]);

async function say(page, text: string) {
  await page.keyboard.press('Enter');
  await page.keyboard.insertText(text);
  await page.keyboard.press('Enter');
}

function edit(name: string, from: string, to: string) {
  const text = readFileSync(file(name), 'utf8');
  expect(text).toContain(from);
  writeFileSync(file(name), text.replace(from, to));
}

test('the level is what the script and the import make', () => {
  execFileSync(process.execPath, ['--import', 'tsx', 'arena.ts'], { cwd: project });
  execFileSync(process.execPath, [CLI, 'import', 'arena.glb', '--out', 'again.ts'], { cwd: project });
  expect(readFileSync(file('again.ts'), 'utf8')).toBe(readFileSync(file('level.ts'), 'utf8'));
  expect(readFileSync(file('arena.glb')).equals(readFileSync(`${ROOT}examples/carball/arena.glb`))).toBe(true);
});

test('a reload, the back/forward cache and a duplicated tab keep the match, and a watcher takes a free car', async () => {
  const slotOf = async (page) => {
    await textOf(page, '#figures').toMatch(/^running \d+ [0-9a-f]{16} agrees with the host$/);
    return readSession(page, 'transport.slot');
  };
  const first = await openTab(`${url}?room=other`, { width: 640, height: 400 });
  expect(await slotOf(first)).toBe(0);
  const cover = await coverOf(first, '#score, #chat, #controls, #figures');
  expect(cover).toMatchObject({ isMiddleClear: true, isAllInside: true, overlaps: 0 });
  expect(cover.share).toBeLessThan(0.2);
  await first.setViewportSize({ width: 320, height: 240 });

  for (const interrupt of [() => first.reload(), () => leaveAndComeBack(first)]) {
    const before = await tickOf(first);
    await interrupt();
    expect(await slotOf(first)).toBe(0);
    expect(await tickOf(first)).toBeGreaterThan(before);
  }

  const second = await duplicate(first);
  expect(await slotOf(second)).toBe(1);
  const watcher = await duplicate(first);
  expect([await slotOf(watcher), await slotOf(first)]).toEqual([2, 0]);
  await textOf(watcher, '#controls').toMatch(/^You are watching/);
  await second.close();
  // The car is held for five seconds, and the relay looks once a second.
  const leftAt = await tickOf(first);
  await expect.poll(() => tickOf(first), PATIENCE).toBeGreaterThan(leftAt + 360);
  await expect.poll(() => watcher.reload().then(() => slotOf(watcher)), PATIENCE).toBe(1);
});

test('a bad name and no WebGL each get a plain message', async () => {
  const page = await openTab(`${url}?room=${'x'.repeat(101)}`);
  await textOf(page, '[role=alert]').toMatch(/^That room’s name is too long/);
  await page.addInitScript(NO_WEBGL);
  await page.goto(url);
  await textOf(page, '[role=alert]').toMatch(/^This game needs WebGL 2/);
});

test('two tabs play to a goal, see its replay, chat in plain text, reload hot, and confirm the same hashes', async () => {
  const blue = await enter(url);
  // Its keys are held before the newcomer's kick-off, so that the shot is the same however slow the machine is.
  for (const key of ['w', 'Shift']) await blue.keyboard.down(key);
  const orange = await enter(url);
  const pages = [blue, orange];
  await Promise.all(pages.map((page) => textOf(page, '#goal').toMatch(/^Blue scores!Replay · \d+ km\/h$/)));
  for (const key of ['w', 'Shift']) await blue.keyboard.up(key);
  for (const page of pages) await textOf(page, '#score').toMatch(/^[1-5] : \d$/);

  const markup = '<img src=x onerror="throw 1"> <b>wasd</b> &amp;';
  const chatOf = (page) => expect.poll(() => page.locator('#chat p').allTextContents(), PATIENCE);
  await say(orange, markup);
  for (const page of pages) {
    await chatOf(page).toEqual([`Player 2 ${markup}`]);
    expect(await page.locator('#chat img, #chat bdi *').count()).toBe(0);
  }

  // The page, its session and its chat all stay. Each listener is there once, under StrictMode too.
  edit('hud.tsx', 'Enter to chat', 'Say something');
  edit('scene.tsx', 'const ARENA_URL', 'globalThis.instanced = 0;\ndocument.title = "Edited";\nconst ARENA_URL');
  for (const page of pages) {
    await page.getByPlaceholder('Say something').waitFor();
    await page.waitForFunction(() => document.title === 'Edited' && globalThis.instanced > 10);
  }
  await say(blue, 'again');
  for (const page of pages) await chatOf(page).toEqual([`Player 2 ${markup}`, 'Player 1 again']);

  await blue.locator('#goal').waitFor({ state: 'detached' });
  const afterGoal = await tickOf(blue);
  const common = async () => {
    const [first, second] = await Promise.all(pages.map((page) => page.evaluate(() => globalThis.hashes)));
    const ticks = Object.keys(first).filter((tick) => tick in second);
    expect(ticks.map((tick) => first[tick])).toEqual(ticks.map((tick) => second[tick]));
    return ticks.map(Number);
  };
  while (!(await common()).some((tick) => tick > afterGoal)) await blue.waitForTimeout(200);
});
