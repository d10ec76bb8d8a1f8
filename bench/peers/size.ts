import { gzipSync } from 'node:zlib';
import { buildSync } from 'esbuild';
import { ENGINES, type EngineName } from './engines.js';
import { pathOf } from './prepare.js';

/** Bytes of an engine's main entry point with all that it imports, minified for a browser and gzipped. */
export function gzippedSizeOf(engine: EngineName): number {
  const { outputFiles } = buildSync({
    entryPoints: [engine === 'cairn' ? '../../dist/index.js' : ENGINES[engine].package],
    absWorkingDir: pathOf('.'),
    bundle: true,
    minify: true,
    format: 'esm',
    external: ['node:*', 'module'],
    write: false,
    logLevel: 'error',
  });
  return gzipSync(outputFiles[0].contents, { level: 9 }).length;
}
