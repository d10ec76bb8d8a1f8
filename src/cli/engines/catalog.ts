// The engines that replays can be verified on: how to find each, and how to start it.
import { accessSync, constants, existsSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { CairnError, describe } from '../../errors.js';
import { type Launcher, launchChromium, launchFirefox, startBrowser } from './browser.js';
import { BUNDLE } from './bundle.js';
import { type Link, type Listener, startShell } from './link.js';

interface EngineKind {
  /** Names to look for on the PATH, best first. */
  readonly commands: readonly string[];
  /** Where an installer puts it off the PATH: under macOS's Applications, Windows's Program Files or node_modules. */
  readonly places: readonly string[];
  readonly howToGet: string;
  /** `folder` holds the bundle. */
  start(program: string, folder: string, listener: Listener): Link | Promise<Link>;
}

/** Each script takes its version from what only its own engine has, so another program cannot pass for it. */
function nodeLikeScript(version: string): string {
  return `import process from 'node:process';
import { createInterface } from 'node:readline';
import { start } from './${BUNDLE}';
const verify = start(\`${version} on \${process.arch}\`, console.log);
createInterface({ input: process.stdin }).on('line', verify);`;
}

const SPIDERMONKEY_SCRIPT = `import { start } from './${BUNDLE}';
const cpu = ['x64', 'x86', 'arm64', 'arm'].find((name) => {
  const configuration = getBuildConfiguration(name);
  return configuration === true || configuration[name];
});
const verify = start(cpu ? \`SpiderMonkey on \${cpu}\` : 'SpiderMonkey', print);
for (let line = readline(); line !== null; line = readline()) await verify(line);`;

function shell(name: string, args: readonly string[], script: string): EngineKind['start'] {
  return (program, folder, listener) => {
    // Written once: an engine that has just started may be reading it.
    const path = join(folder, `${name}.mjs`);
    if (!existsSync(path)) writeFileSync(path, script);
    return startShell(program, [...args, `${name}.mjs`], folder, listener);
  };
}

function browser(launch: Launcher): EngineKind['start'] {
  return (program, folder, listener) => startBrowser(program, launch, folder, listener);
}

/** From 102 on, which has all of ES2022. */
const SPIDERMONKEY_COMMANDS = ['js140', 'js128', 'js115', 'js102', 'spidermonkey'];

const ENGINE_KINDS: ReadonlyMap<string, EngineKind> = new Map(
  Object.entries<EngineKind>({
    node: {
      commands: [],
      places: [],
      howToGet: 'Get it from nodejs.org',
      start: shell('node', [], nodeLikeScript(`Node \${process.versions.node} (V8 \${process.versions.v8})`)),
    },
    bun: {
      commands: ['bun'],
      places: ['bun/bin/bun.exe'],
      howToGet: 'Get it with: npm install --save-dev bun',
      start: shell('bun', ['--no-install'], nodeLikeScript(`Bun \${Bun.version} (JavaScriptCore)`)),
    },
    deno: {
      commands: ['deno'],
      places: ['deno/deno.exe'],
      howToGet: 'Get it with: npm install --save-dev deno',
      start: shell(
        'deno',
        ['run', '--no-config'],
        nodeLikeScript(`Deno \${Deno.version.deno} (V8 \${Deno.version.v8})`),
      ),
    },
    spidermonkey: {
      commands: SPIDERMONKEY_COMMANDS,
      places: [],
      howToGet: 'Get it with: apt install libmozjs-102-dev (or a later one), or brew install spidermonkey',
      start: shell('spidermonkey', ['--module'], SPIDERMONKEY_SCRIPT),
    },
    chromium: {
      commands: ['google-chrome', 'google-chrome-stable', 'chromium', 'chromium-browser'],
      places: [
        'Chromium.app/Contents/MacOS/Chromium',
        'Google Chrome.app/Contents/MacOS/Google Chrome',
        'Google/Chrome/Application/chrome.exe',
      ],
      howToGet: 'Get it with: apt install chromium, or install Google Chrome',
      start: browser(launchChromium),
    },
    firefox: {
      commands: ['firefox', 'firefox-esr'],
      places: ['Firefox.app/Contents/MacOS/firefox', 'Mozilla Firefox/firefox.exe'],
      howToGet: 'Get it with: apt install firefox-esr, or install Firefox',
      start: browser(launchFirefox),
    },
  }),
);

export interface Engine {
  /** As the user wrote it, such as `bun` or `node=/opt/node22/bin/node`. */
  readonly name: string;
  readonly kind: EngineKind;
  /** Absent for the Node that runs the command. */
  readonly program?: string;
}

export const ENGINE_NAMES = [...ENGINE_KINDS.keys()].join(', ');

/** Throws unless every engine that is named is there. */
export function findEngines(list: string): Engine[] {
  const names = list.split(',').map((name) => name.trim());
  const installed = (): string[] => [...ENGINE_KINDS.keys()].filter((name) => typeof findEngine(name) !== 'string');
  const found = [...new Set(names.flatMap((name) => (name === 'installed' ? installed() : [name])))].map(findEngine);
  const missing = found.filter((engine) => typeof engine === 'string');
  if (missing.length > 0) throw new CairnError('missing-engine', missing.join(' '));
  return found as Engine[];
}

/** Gives what to tell the user if it is missing. */
function findEngine(name: string): Engine | string {
  const [kindName, given] = name.split(/=(.*)/s) as [string, string?];
  const kind = ENGINE_KINDS.get(kindName);
  if (!kind) {
    const choices = `The engines are ${ENGINE_NAMES}; "installed" names all that are found.`;
    throw new CairnError('invalid-argument', `There is no engine ${describe(kindName)}. ${choices}`);
  }
  if (name === 'node') return { name, kind };
  const program = (given === undefined ? usualPaths(kind) : [resolve(given), ...pathsOf(given)]).find(isProgram);
  if (program !== undefined) return { name, kind, program };
  if (given !== undefined) return `The engine ${kindName} is missing: "${given}" is not a program. ${kind.howToGet}.`;
  return `The engine ${name} is not installed. ${kind.howToGet}. If it is off the PATH, write ${name}=PROGRAM.`;
}

function usualPaths({ commands, places }: EngineKind): string[] {
  const { ProgramFiles, LOCALAPPDATA } = process.env;
  const roots = [...packageFolders(), '/Applications', ProgramFiles, LOCALAPPDATA].filter((root) => root !== undefined);
  return [...commands.flatMap(pathsOf), ...roots.flatMap((root) => places.map((place) => join(root, place)))];
}

/** The project's own copy comes first, as it does in an npm script. */
function pathsOf(command: string): string[] {
  const onPath = (process.env.PATH ?? '').split(delimiter).filter((folder) => folder !== '');
  const file = process.platform === 'win32' ? `${command}.exe` : command;
  return [...packageFolders().map((folder) => join(folder, '.bin')), ...onPath].map((folder) => resolve(folder, file));
}

function packageFolders(folder = process.cwd()): string[] {
  return [join(folder, 'node_modules'), ...(dirname(folder) === folder ? [] : packageFolders(dirname(folder)))];
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
