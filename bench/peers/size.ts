import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { gzipSync } from 'node:zlib';
import { buildSync } from 'esbuild';
import { type EngineName, modulesOf } from './engines.js';
import { pathOf } from './prepare.js';

/** Bytes of an engine's entry point with all that it imports or loads, minified for a browser and gzipped. */
export function gzippedSizeOf(engine: EngineName): number {
  const { entry, wasm } = modulesOf(engine);
  const { outputFiles } = buildSync({
    entryPoints: [engine === 'cairn' ? '../../dist/index.js' : entry],
    absWorkingDir: pathOf('.'),
    bundle: true,
    minify: true,
    format: 'esm',
    external: ['node:*', 'module', 'worker_threads'],
    write: false,
    logLevel: 'error',
  });
  const files = [
    outputFiles[0].contents,
    ...(wasm ? [readFileSync(createRequire(import.meta.url).resolve(wasm))] : []),
  ];
  return files.reduce((sum, bytes) => sum + gzipSync(bytes, { level: 9 }).length, 0);
}
