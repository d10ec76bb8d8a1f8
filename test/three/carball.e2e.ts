// It runs on a copy of the example, in a project of its own, since it edits a file to see it reloaded.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { serve } from '../../scripts/browser.js';
import { CLI, ROOT } from '../cli/run.js';
import { scratchFolder } from '../node/scratch.js';
import { PATIENCE, textOf, usePages } from '../viewer/pages.js';

const openPage = await usePages();
const project = scratchFolder();
const file = (name: string) => join(project, name);
cpSync(`${ROOT}examples/carball`, project, { recursive: true, filter: (path) => !path.endsWith('node_modules') });
writeFileSync(file('package.json'), '{ "type": "module" }');
mkdirSync(file('node_modules'));
symlinkSync(ROOT, file('node_modules/cairn-physics'), 'junction');
for (const name of readdirSync(`${ROOT}node_modules`).filter((name) => !name.startsWith('.')))
  symlinkSync(`${ROOT}node_modules/${name}`, file(`node_modules/${name}`), 'junction');

/** Draw calls are counted and not made: without a GPU they would take the time that the games need. */
async function enter(url: string) {
  const page = await openPage(url, { width: 320, height: 240 });
  await page.evaluate(() => {
    const gl = WebGL2RenderingContext.prototype;
    Object.assign(globalThis, { hashes: {}, instanced: 0 });
    gl.drawElements = gl.drawArrays = () => {};
    gl.drawElementsInstanced = gl.drawArraysInstanced = () => void globalThis.instanced++;
    gl.clear = () => {};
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

test('two tabs play to a goal, see its replay, chat in plain text, reload hot, and confirm the same hashes', async () => {
  const { url, stop } = await serve('--import', 'tsx', file('serve.ts'), '--no-open');
  onTestFinished(stop);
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
