import { afterAll, afterEach, expect } from 'vitest';
import { launchChromium, pictureOf } from '../../scripts/browser.js';

/** Only ever reached by a fault: the tests wait for conditions. */
export const PATIENCE = { timeout: 120_000 };

/** Gives a way to open pages. Each test fails if one of them logs an error, or asks another server for anything. */
export async function usePages() {
  const browser = await launchChromium();
  const problems: string[] = [];
  afterAll(() => browser.close());
  afterEach(async () => {
    for (const context of browser.contexts()) await context.close();
    expect(problems.splice(0)).toEqual([]);
  });
  return async (url: string, viewport = { width: 900, height: 500 }) => {
    const page = await browser.newPage({ viewport });
    page.setDefaultTimeout(PATIENCE.timeout);
    page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
    page.on('pageerror', (error) => problems.push(String(error)));
    page.on(
      'request',
      (request) => new URL(request.url()).origin !== new URL(url).origin && problems.push(request.url()),
    );
    await page.goto(url);
    return page;
  };
}

/** Waits for an element's text. */
export function textOf(page, selector: string) {
  return expect.poll(() => page.locator(selector).textContent(), PATIENCE);
}

export function drop(page, name: string, contents: string | Uint8Array) {
  return dropAll(page, { [name]: contents });
}

export async function dropAll(page, files: Record<string, string | Uint8Array>) {
  const dataTransfer = await page.evaluateHandle(
    (files) => {
      const transfer = new DataTransfer();
      for (const [name, base64] of files) {
        transfer.items.add(new File([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))], name));
      }
      return transfer;
    },
    Object.entries(files).map(([name, contents]) => [name, Buffer.from(contents).toString('base64')]),
  );
  await page.dispatchEvent('body', 'drop', { dataTransfer });
}

export async function goTo(page, tick: number) {
  await page.fill('#tick', String(tick));
  await page.keyboard.press('Enter');
  await pictureOf(page, tick);
}
