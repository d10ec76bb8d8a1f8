// The viewer as a newcomer uses it: two replays, the keyboard alone, a phone, and the address.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Recorder, Simulation, World } from 'cairn-physics';
import { afterAll, expect, test } from 'vitest';
import { pictureOf, serveViewer } from '../../scripts/browser.js';
import { cairnIn, ROOT } from '../cli/run.js';
import { scratchFolder } from '../node/scratch.js';
import { huesOf } from './colors.js';
import { drop, dropAll, goTo, PATIENCE, textOf, usePages } from './pages.js';
import { BALL, CRATE, edited, GROUND, recordCrate, TICKS } from './support.js';

const folder = scratchFolder();
const cairn = cairnIn(folder);
const openPage = await usePages();
const served = await serveViewer();
afterAll(served.stop);
const crate = recordCrate();

const poll = (read) => expect.poll(read, PATIENCE);
const rowOf = (page, path: string) =>
  poll(() => page.locator('#fields tr', { hasText: path }).first().locator('td').allTextContents());
const cutAfter = (replay: string, tick: number) => `${replay.split('\n', tick + 1).join('\n')}\n`;
const focusOf = (page) => page.evaluate(() => document.activeElement.id);

async function press(page, ...keys: string[]) {
  for (const key of keys) await page.keyboard.press(key);
}

/** At tick 4 the ball is given each of `speeds`. */
function recordBall(...speeds: number[]) {
  const world = new World();
  const ball = world.createBody({ shape: { type: 'sphere', radius: 1 } });
  const recorder = new Recorder(world);
  for (let tick = 1; tick <= 9; tick++) {
    if (tick === 4) for (const speed of speeds) ball.setVelocity([speed, 0, 0]);
    world.step();
  }
  return recorder.toBytes();
}

function recordChat(text: string) {
  const sim = new Simulation({
    name: 'chat',
    actions: { say: { text: { maxLength: 9 } } },
    setup: () => ({}),
    update() {},
  });
  const recorder = new Recorder(sim);
  for (let tick = 1; tick <= 9; tick++) sim.step([{}], tick === 6 ? [{ player: 0, type: 'say', text }] : []);
  return recorder.toBytes();
}

test('two replays open at the tick that cairn diff names, whatever differs', async () => {
  const page = await openPage(served.url, { width: 800, height: 400 });
  const compare = async (a, b) => {
    const files = { 'a.cairn': a, 'b.cairn': b };
    for (const [name, contents] of Object.entries(files)) writeFileSync(join(folder, name), contents);
    const { tick } = JSON.parse(cairn('diff a.cairn b.cairn --json').stdout);
    await dropAll(page, files);
    await textOf(page, '#verdict').toContain(`They first differ at tick ${tick}, in `);
    await pictureOf(page, tick);
    return tick;
  };

  expect(await compare(crate, edited(crate, 30, { inputs: [{ kick: false, push: 0, score: true }] }))).toBe(30);
  await rowOf(page, 'inputs[0].score').toEqual(['false', 'true']);
  expect(await compare(recordBall(1, 3), recordBall(2, 3))).toBe(4);
  await rowOf(page, 'commands[0].value[0]').toEqual(['1', '2']);
  await textOf(page, '#field-count').toBe('Tick 4: 1 field differs.');
  expect(await compare(recordChat('yes'), recordChat('no'))).toBe(6);
  await rowOf(page, 'actions[0].text').toEqual(['"yes"', '"no"']);

  const refused = (tick: number) => edited(crate, tick, { commands: [{ op: 'explode' }] });
  expect(await compare(crate, refused(31))).toBe(31);
  await rowOf(page, 'commands[0]').toEqual(['none', '{"op":"explode"}']);
  expect(await compare(refused(32), crate)).toBe(32);
  await rowOf(page, 'commands[0]').toEqual(['{"op":"explode"}', 'none']);
  await textOf(page, '#activity').toBe('Tick 32 cannot be run. This is tick 31.');

  // Its keyframes, at 50, 100 and 150, are still those of the other.
  expect(await compare(crate, edited(crate, 50, { commands: [{ op: 'setGravity', value: [0, 20, 0] }] }))).toBe(50);
  await rowOf(page, 'world.gravity.y').toEqual(['-9.81', '20']);
  for (const tick of [100, TICKS]) {
    await (tick === 100 ? page.click('#next-keyframe') : page.press('#next-keyframe', 'Enter'));
    await textOf(page, '#field-count').toMatch(new RegExp(`^Tick ${tick}: \\d+ fields differ`));
    expect(await page.textContent('#fields')).toContain(`bodies[${CRATE}].position.y`);
  }
  expect(await page.isVisible('#next-keyframe')).toBe(false);
  expect(await focusOf(page)).toBe('first-difference');

  const old = cutAfter(gunzipSync(readFileSync(`${ROOT}test/fixtures/revision-1/yard.cairn`)).toString(), 12);
  writeFileSync(join(folder, 'old.cairn'), old);
  expect(cairn('migrate old.cairn --out new.cairn').status).toBe(0);
  expect(await compare(old, readFileSync(join(folder, 'new.cairn')))).toBeGreaterThan(0);
  await textOf(page, '#notes').toContain('simulation revisions 1 and 2');

  await dropAll(page, { 'a.cairn': cutAfter(crate, 20), 'b.cairn': cutAfter(crate, 25) });
  await textOf(page, '#verdict').toBe('They do not differ.');
  await textOf(page, '#notes').toContain('Ticks 0 to 20 agree.');
  expect(await page.locator('#message p').allTextContents()).toEqual([
    'a.cairn: The recording is cut short after tick 20.',
    'b.cairn: The recording is cut short after tick 25.',
  ]);
});

test('the keyboard alone selects, follows, moves the camera, and works the menus and fields', async () => {
  const page = await openPage(served.url, { width: 800, height: 400 });
  await drop(page, 'crate.cairn', edited(crate, 0, { hash: 'wrong' }));
  await textOf(page, '#mismatch').toBe('Diverges at tick 0');
  await press(page, 'End');
  await pictureOf(page, TICKS);
  await press(page, 'd');
  await pictureOf(page, 0);

  await press(page, 'n', 'n', 'n', 'p');
  await textOf(page, '#body-name').toBe(`Body ${CRATE}`);
  await press(page, 'b', String(BALL), 'Enter', 'f', 'Escape');
  await textOf(page, '#following').toBe(`Following body ${BALL}`);
  const { blue } = await huesOf(page, 90);
  await press(page, '+', '+');
  // Two steps of 0.85 in distance make 1.9 times the area.
  expect((await huesOf(page, 90)).blue / blue / 0.85 ** -4).toBeCloseTo(1, 1);
  // Orbiting by 105° puts the crate in front of the ball.
  await press(page, 'v', ...Array(14).fill('ArrowLeft'), 'Enter');
  await textOf(page, '#body-name').toBe(`Body ${CRATE}`);
  await press(page, 'Shift+ArrowLeft');
  await textOf(page, '#following').toBe('Free camera');
  await press(page, 'Escape', 'ArrowRight');
  await pictureOf(page, 1);

  const tabTo = async (id: string) => {
    for (let presses = 0; presses < 40 && (await focusOf(page)) !== id; presses++) await press(page, 'Tab');
    expect(await focusOf(page)).toBe(id);
  };
  await tabTo('speed');
  await press(page, 'ArrowDown', 'ArrowDown');
  expect([await focusOf(page), await page.inputValue('#speed')]).toEqual(['speed', '4']);
  await press(page, 'Tab', 'ArrowUp', 'ArrowUp', 'ArrowUp', 'ArrowDown');
  await pictureOf(page, 3);
  expect([await focusOf(page), await page.inputValue('#speed')]).toEqual(['tick', '4']);
  await press(page, 'ControlOrMeta+a', 'Backspace', 'Enter');
  expect(await page.inputValue('#tick')).toBe('3');
  await press(page, 'Escape', 'ArrowRight');
  await pictureOf(page, 4);

  await tabTo('scenes');
  await press(page, 'p', 'ArrowDown');
  await textOf(page, '#title').toBe('pool');
  expect(await focusOf(page)).toBe('scenes');
});

test('on a phone the panels fold, and none covers the view; marks keep their colours', async () => {
  const page = await openPage(served.url, { width: 390, height: 720 });
  await dropAll(page, { 'a.cairn': crate, 'b.cairn': recordCrate({ 70: { kick: true } }) });
  await pictureOf(page, 70);
  await rowOf(page, 'inputs[0].kick').toEqual(['false', 'true']);
  const underGhost = await huesOf(page, 40);
  expect(underGhost.red).toBeGreaterThan(0.6);
  expect(underGhost.cyan).toBeGreaterThan(0.1);
  expect(underGhost.violet).toBe(0);

  await page.click('#stage', { position: { x: 20, y: 220 } });
  await textOf(page, '#body-name').toBe(`Body ${GROUND}`);
  expect(await huesOf(page)).toMatchObject({ blue: expect.closeTo(0, 1), violet: 0 });

  await page.dblclick('#stage');
  await textOf(page, '#following').toBe(`Following body ${CRATE}`);
  const boxOf = (selector: string) => page.locator(selector).boundingBox();
  for (const panel of ['layers', 'comparison', 'inspector']) {
    await page.click(`#${panel} .handle`);
    expect(await page.locator('.contents:visible').count()).toBe(1);
    const [view, contents] = [await boxOf('#stage'), await boxOf(`#${panel}-contents`)];
    expect(Math.min(view.height, contents.height)).toBeGreaterThan(200);
    expect(contents.y).toBeGreaterThanOrEqual(view.y + view.height);
    if (panel === 'layers') await page.check('#joints');
  }
  expect((await huesOf(page, 40)).blue).toBeGreaterThan(0.6);
  await page.click('#inspector .handle');
  expect((await boxOf('#stage')).height).toBeGreaterThan(450);
  expect(await page.evaluate(() => document.body.scrollWidth)).toBe(390);
});

test('a seek to where all rests shows the bodies, and the address and Back follow what is on', async () => {
  // Two boxes are dropped 100 m apart, far from where they began. They are orange until they sleep, and brown after.
  const world = new World();
  world.createBody({ type: 'static', shape: { type: 'box', halfExtents: [200, 0.5, 200] }, position: [0, -0.5, 0] });
  const shape = { type: 'box', halfExtents: [2, 2, 2] };
  const boxes = [-3, 3].map((x) => world.createBody({ shape, position: [x, 2, 0] }));
  const recorder = new Recorder(world);
  for (let tick = 1; tick <= 120; tick++) {
    if (tick === 5) for (const box of boxes) box.setPosition([Math.sign(box.position.x) * 50, 2.1, 100]);
    world.step();
  }
  expect(boxes.map(({ isSleeping }) => isSleeping)).toEqual([true, true]);

  const page = await openPage(`${served.url}?scene=haul&rocks=-5&tick=0`, { width: 500, height: 400 });
  await textOf(page, '#message').toContain('must be from 0 to 10000');
  expect(page.url()).toBe(served.url);
  await drop(page, 'boxes.cairn', recorder.toBytes());
  await textOf(page, '#title').toBe('boxes.cairn');
  await goTo(page, 1);
  await press(page, 'r');
  await goTo(page, 120);
  expect((await huesOf(page, 20)).orange).toBeGreaterThan(0.9);

  await page.goBack();
  await page.locator('#welcome').waitFor();
  await page.goForward();
  await textOf(page, '#title').toBe('boxes.cairn');
  await pictureOf(page, 120);

  await page.goto(`${served.url}?scene=haul&rocks=5&tick=2`);
  await pictureOf(page, 2);
  const enterRocks = (rocks: string) => page.fill('#rocks', rocks).then(() => press(page, 'Enter'));
  await enterRocks('7');
  await poll(() => page.url()).toBe(`${served.url}?scene=haul&rocks=7`);
  await enterRocks('20000');
  await textOf(page, '#message').toContain('but is 20000');
  expect([page.url(), await page.inputValue('#rocks')]).toEqual([`${served.url}?scene=haul&rocks=7`, '7']);
  expect(await focusOf(page)).toBe('rocks');
  await page.goBack();
  await poll(() => page.inputValue('#rocks')).toBe('5');
  await pictureOf(page, 2);
});
