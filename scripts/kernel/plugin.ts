// Puts the compiled kernel in the bundle. Compiling takes seconds, so the result is kept until a source changes.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Plugin } from 'rolldown';

const INPUTS = ['src/fixed', 'src/state', 'src/engine', 'src/mergesplit', 'src/kernel', 'scripts/kernel'];
const CACHE = 'node_modules/.cache/cairn-kernel';
const KEEPS_NAMES = process.env.KERNEL_NAMES === '1';

function digestOfInputs(): string {
  const hash = createHash('sha256').update(`${KEEPS_NAMES}`).update(readFileSync('package-lock.json'));
  for (const folder of INPUTS) {
    const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.ts'));
    for (const name of names.sort()) hash.update(name).update(readFileSync(join(folder, name)));
  }
  return hash.digest('hex');
}

async function manifestText(): Promise<string> {
  const path = join(CACHE, `${digestOfInputs()}.json`);
  if (existsSync(path)) return readFileSync(path, 'utf8');
  const { compileKernel } = await import('./index.js');
  const sources = { entries: 'src/kernel/phases.ts', substitutes: 'src/kernel/substitutes.ts' };
  const text = JSON.stringify(await compileKernel(sources, KEEPS_NAMES));
  mkdirSync(CACHE, { recursive: true });
  // Another build may be reading.
  writeFileSync(`${path}.${process.pid}`, text);
  renameSync(`${path}.${process.pid}`, path);
  return text;
}

export function kernelPlugin(): Plugin {
  return {
    name: 'kernel',
    load: async (id) =>
      /src[\\/]kernel[\\/]built\.ts$/.test(id) ? `export const builtKernel = ${await manifestText()};` : null,
  };
}
