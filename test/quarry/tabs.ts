// A player's browser, for the tests of the quarry and of carball.
import type { Page } from 'playwright-core';
import { afterAll, afterEach, expect } from 'vitest';
import { launchChromium } from '../../scripts/browser.js';
import { PATIENCE } from '../viewer/pages.js';

export const NO_WEBGL = 'HTMLCanvasElement.prototype.getContext = () => null';
const SMALL = { width: 400, height: 300 };

/** Draw calls are counted and not made: without a GPU they would take the time that the games need. */
function prepare() {
  const gl = WebGL2RenderingContext.prototype;
  globalThis.instanced = 0;
  gl.clear = gl.drawElements = gl.drawArrays = () => {};
  gl.drawElementsInstanced = gl.drawArraysInstanced = () => void globalThis.instanced++;
  addEventListener('pageshow', ({ persisted }) => persisted && sessionStorage.setItem('was cached', 'yes'));
}

/**
 * Gives a way to open tabs, in a Chromium that has the back/forward cache, which Playwright turns off by default.
 * Each test fails if a tab logs an error, or asks another server for anything.
 */
export async function useTabs() {
  const browser = await launchChromium({ ignoreDefaultArgs: ['--disable-back-forward-cache'] });
  const problems: string[] = [];
  afterAll(() => browser.close());
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    // Chromium says so of Vite's own socket.
    expect(problems.splice(0).filter((text) => !text.endsWith('Page entered Back-Forward Cache.'))).toEqual([]);
  });
  return async (url: string, viewport = SMALL) => {
    const context = await browser.newContext({ viewport });
    context.setDefaultTimeout(PATIENCE.timeout);
    context.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
    context.on('weberror', (event) => problems.push(String(event.error())));
    context.on('request', (sent) => new URL(sent.url()).origin !== new URL(url).origin && problems.push(sent.url()));
    await context.addInitScript(prepare);
    const page = await context.newPage();
    await page.goto(url);
    return page;
  };
}

/** Evaluates an expression with the `session` and the `transport` of the page's session.ts. */
export function readSession(page: Page, expression: string) {
  return page.evaluate(`import('/session.ts').then(({ session, transport }) => ${expression})`);
}

/** A window that a page opens gets a copy of its `sessionStorage`, as a duplicated tab does. */
export async function duplicate(page: Page): Promise<Page> {
  const [copy] = await Promise.all([page.waitForEvent('popup'), page.evaluate('void open(location.href)')]);
  return copy;
}

/** Waits until the page has come out of the cache, and has loaded again. */
export async function leaveAndComeBack(page: Page): Promise<void> {
  await page.evaluate('globalThis.isOld = true');
  // It is a page of the same server, which shows a message and joins nothing.
  await page.goto(new URL(`?room=${'x'.repeat(101)}`, page.url()).href);
  await page.getByRole('alert').waitFor();
  await page.evaluate('history.back()');
  const isBack = () => page.evaluate("!globalThis.isOld && !!sessionStorage.getItem('was cached')").catch(() => false);
  await expect.poll(isBack, PATIENCE).toBe(true);
}

/** How some panels lie in the window. Its middle is a third of each side, low down, where the camera keeps the player. */
export function coverOf(page: Page, selector: string) {
  return page.locator(selector).evaluateAll((elements) => {
    const boxes = elements.map((element) => element.getBoundingClientRect()).filter(({ width }) => width > 0);
    const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    const middle = new DOMRect(innerWidth / 3, 0.4 * innerHeight, innerWidth / 3, innerHeight / 3);
    return {
      share: boxes.reduce((sum, { width, height }) => sum + width * height, 0) / (innerWidth * innerHeight),
      isMiddleClear: boxes.length > 0 && !boxes.some((box) => meet(box, middle)),
      isAllInside: boxes.every(
        (box) => box.x >= 0 && box.y >= 0 && box.right <= innerWidth && box.bottom <= innerHeight,
      ),
      overlaps: boxes.filter((box) => boxes.some((other) => other !== box && meet(box, other))).length,
    };
  });
}
