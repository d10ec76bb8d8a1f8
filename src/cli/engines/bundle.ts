// Makes one module of the library and the game, which any engine can load.
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { BuildFailure } from 'esbuild';
import { CairnError } from '../../errors.js';
import { SCENES } from '../../scenes/index.js';
import type { Workload } from './link.js';

/** It exports `start(version, print)`: the guest's `serve`, with the game filled in. */
export const BUNDLE = 'bundle.mjs';

export async function writeBundle(folder: string, { game, checked }: Workload): Promise<void> {
  const { guest } = await import('./guest.js');
  const isModule = game !== undefined && !SCENES.has(game);
  const contents = `import { guest } from ${JSON.stringify(fileURLToPath(guest.url))};
    ${isModule ? `import * as gameModule from ${JSON.stringify(resolve(game))};` : 'const gameModule = undefined;'}
    const setup = { ...${JSON.stringify({ scene: isModule ? undefined : game, checked })}, gameModule };
    export const start = (version, print) => guest.serve(setup, version, print);`;
  writeFileSync(join(folder, BUNDLE), await bundleForBrowser(contents, game ?? 'the library'));
}

/** Gives the text of a module with all that it imports. `name` is for the error. */
export async function bundleForBrowser(contents: string, name: string): Promise<string> {
  const { build } = await import('esbuild');
  try {
    const { outputFiles } = await build({
      stdin: { contents, resolveDir: process.cwd() },
      outfile: BUNDLE,
      write: false,
      bundle: true,
      format: 'esm',
      platform: 'browser',
      target: 'es2022',
      logLevel: 'silent',
    });
    return outputFiles[0].text;
  } catch (cause) {
    const [first] = (cause as Partial<BuildFailure>).errors ?? [];
    if (!first) throw cause;
    const place = first.location ? `${first.location.file}:${first.location.line}: ` : '';
    const rule = "Outside Node a game can import none of Node's modules.";
    throw new CairnError('game-error', `Cannot bundle ${name}: ${place}${first.text}. ${rule}`);
  }
}
