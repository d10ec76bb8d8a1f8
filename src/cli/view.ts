import { spawn } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { fileURLToPath } from 'node:url';
import type { Command } from 'commander';
import { SCENES } from '../scenes/index.js';
import { integerFrom, JSON_FLAG } from './flags.js';
import { print, printError, printJson } from './terminal.js';
import { LOOPBACK, serveViewer } from './view-server.js';

interface ViewFlags {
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
    .option('--port <number>', 'the port, on loopback (default: any that is free)', integerFrom(0, 65_535))
    .option('--no-open', 'do not open a browser')
    .option(...JSON_FLAG)
    .action(view);
}

async function view(file: string | undefined, other: string | undefined, flags: ViewFlags): Promise<void> {
  const isScene = file !== undefined && other === undefined && SCENES.has(file) && !isFile(file);
  const files = isScene ? [] : [file, other].filter((path) => path !== undefined);
  // The page is built beside the command.
  const server = await serveViewer(fileURLToPath(new URL('viewer', import.meta.url)), files, flags.port ?? 0);
  const url = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/${isScene ? `?scene=${file}` : ''}`;
  if (flags.json) printJson({ ok: true, url });
  else print(`The viewer is at ${url} until you press Ctrl-C.`);
  if (flags.open) openBrowser(url);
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
