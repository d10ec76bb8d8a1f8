// Turns the text of --engines into programs.
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { CairnError, describe } from '../../errors.js';
import { ENGINE_KINDS, type EngineKind } from './catalog.js';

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
