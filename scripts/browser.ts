// Headless Chromium and the project's servers, for the browser tests and the pictures.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { type Browser, chromium, type LaunchOptions, type Page } from 'playwright-core';
import { findEngines } from '../src/cli/engines/catalog.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const FLAGS = [
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  // WebGL with no GPU.
  '--disable-gpu',
  '--enable-unsafe-swiftshader',
];

/** Takes the program that `CHROMIUM` names, or the one that `cairn verify --engines chromium` would. */
export function launchChromium(options?: LaunchOptions): Promise<Browser> {
  const executablePath = process.env.CHROMIUM ?? findEngines('chromium')[0].program;
  return chromium.launch({ executablePath, args: FLAGS, ...options });
}

export interface Served {
  readonly url: string;
  stop(): Promise<void>;
}

/** Runs Node in the repository's root, until it prints an address. */
export async function serve(...args: string[]): Promise<Served> {
  const child = spawn(process.execPath, args, { cwd: ROOT, stdio: ['ignore', 'pipe', 'inherit'] });
  const exit = once(child, 'exit');
  const stop = async (): Promise<void> => {
    child.kill();
    await exit;
  };
  for await (const line of createInterface(child.stdout)) {
    const [url] = /http:\/\/\S+/.exec(line) ?? [];
    if (url) return { url, stop };
  }
  throw new Error(`node ${args.join(' ')} ended without printing an address.`);
}

export function serveViewer(...args: string[]): Promise<Served> {
  return serve('dist/cli.js', 'view', '--no-open', ...args);
}

/** Waits until the viewer has drawn a tick, and its camera has come to rest. */
export async function pictureOf(page: Page, tick: number): Promise<void> {
  await page.locator(`#stage[data-tick="${tick}"][aria-busy="false"]`).waitFor();
}
