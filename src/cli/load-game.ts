import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { CairnError } from '../errors.js';
import { withFile } from '../node/file-error.js';
import { type Game, readGame } from '../replay/game.js';
import { isRecord } from '../replay/plain-data.js';
import { SCENES } from '../scenes/index.js';
import { defaultExport } from './default-export.js';

/** `name` is a built-in scene, or the path of a module whose default export is a game. */
export async function loadGame(name: string): Promise<Required<Game>> {
  const scene = SCENES.get(name);
  if (scene) return readGame(scene);
  if (!withFile('read', name, () => statSync(name, { throwIfNoEntry: false }))?.isFile()) {
    const scenes = [...SCENES.keys()].join(', ');
    throw new CairnError('file-error', `${name} is neither a file nor a built-in scene (${scenes}).`);
  }
  try {
    return readGame(defaultExport(await importModule(resolve(name))));
  } catch (cause) {
    const reason = (cause instanceof Error ? cause.message : String(cause)).replace(/\s*\n\s*/g, ' ');
    throw new CairnError('game-error', `Cannot load a game from ${name}: ${reason}`, { cause });
  }
}

async function importModule(path: string): Promise<unknown> {
  const url = pathToFileURL(path).href;
  if (!/\.([cm]?ts|[jt]sx)$/i.test(path)) {
    try {
      return await import(url);
    } catch (error) {
      if (!needsCompiler(error)) throw error;
    }
  }
  if (isCommonJs(path)) return (await import('tsx/cjs/api')).require(path, import.meta.url);
  const { tsImport } = await import('tsx/esm/api');
  return tsImport(url, import.meta.url);
}

/** JavaScript that was written for a bundler: it imports TypeScript, leaves out extensions, or mixes module kinds. */
function needsCompiler(error: unknown): boolean {
  const codes = ['ERR_UNKNOWN_FILE_EXTENSION', 'ERR_MODULE_NOT_FOUND', 'ERR_UNSUPPORTED_DIR_IMPORT', 'ERR_REQUIRE_ESM'];
  return error instanceof SyntaxError || (isRecord(error) && codes.includes(error.code as string));
}

/** `tsImport` would run such a module with no source map, so stacks would lose their lines. */
function isCommonJs(path: string): boolean {
  if (!/\.tsx?$/i.test(path)) return /\.cts$/i.test(path);
  for (let folder = dirname(path); ; folder = dirname(folder)) {
    const manifest = join(folder, 'package.json');
    if (existsSync(manifest)) return JSON.parse(new TextDecoder().decode(readFileSync(manifest))).type !== 'module';
    if (dirname(folder) === folder) return true;
  }
}
