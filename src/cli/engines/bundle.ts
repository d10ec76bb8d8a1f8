// Makes one module of the library and the game, which any engine can load.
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
  const { build } = await import('esbuild');
  const isModule = game !== undefined && !SCENES.has(game);
  const contents = `import { guest } from ${JSON.stringify(fileURLToPath(guest.url))};
    ${isModule ? `import * as gameModule from ${JSON.stringify(resolve(game))};` : 'const gameModule = undefined;'}
    const setup = { ...${JSON.stringify({ scene: isModule ? undefined : game, checked })}, gameModule };
    export const start = (version, print) => guest.serve(setup, version, print);`;
  try {
    await build({
      stdin: { contents, resolveDir: process.cwd() },
      outfile: join(folder, BUNDLE),
      bundle: true,
      format: 'esm',
      platform: 'browser',
      target: 'es2022',
      logLevel: 'silent',
    });
  } catch (cause) {
    const [first] = (cause as Partial<BuildFailure>).errors ?? [];
    if (!first) throw cause;
    const place = first.location ? `${first.location.file}:${first.location.line}: ` : '';
    const rule = "On other engines a game can import none of Node's modules.";
    throw new CairnError('game-error', `Cannot bundle ${game ?? 'the library'}: ${place}${first.text}. ${rule}`);
  }
}
