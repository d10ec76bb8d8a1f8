// Keeps the results of recent builds on disk. Several builds may use one folder at the same time.
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { PackedModule } from '../../src/kernel/packing.js';

export const MAX_ENTRIES = 96;
const FOLDER = 'node_modules/.cache/cairn-kernel';
const ASSEMBLER = ['assemble.ts', 'pack.ts', 'tokens.ts', 'unpacker.ts'].map((name) => `tools/kernel-compiler/${name}`);

/** Undefined if there is no such entry. Another build may evict it at any moment. */
function read(path: string): string | undefined {
  try {
    const now = new Date();
    utimesSync(path, now, now);
    return readFileSync(path, 'utf8');
  } catch {
    return undefined;
  }
}

function evictLeastRecentlyUsed(folder: string): void {
  const entries = readdirSync(folder).map((name) => {
    const path = join(folder, name);
    return { path, used: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 };
  });
  entries.sort((first, second) => second.used - first.used);
  for (const { path } of entries.slice(MAX_ENTRIES)) rmSync(path, { force: true });
}

export async function cached(folder: string, key: string, build: () => Promise<string>): Promise<string> {
  const path = join(folder, key);
  const kept = read(path);
  if (kept !== undefined) return kept;
  const text = await build();
  mkdirSync(folder, { recursive: true });
  // A reader must never see half of an entry.
  writeFileSync(`${path}.${process.pid}`, text);
  renameSync(`${path}.${process.pid}`, path);
  evictLeastRecentlyUsed(folder);
  return text;
}

/** What `build` gives, which may depend only on `input`, some files and the installed packages. */
export function cachedFor(input: string, files: readonly string[], build: () => Promise<string>): Promise<string> {
  const hash = createHash('sha256').update(input);
  for (const path of ['package-lock.json', ...files]) hash.update(path).update(readFileSync(path));
  return cached(FOLDER, hash.digest('hex'), build);
}

/** Half of a build is Binaryen, which is not even loaded if a change to the sources has left the module as it was. */
export async function assembled(text: string, keepsNames: boolean): Promise<PackedModule> {
  const build = async (): Promise<string> => JSON.stringify((await import('./assemble.js')).assemble(text, keepsNames));
  return JSON.parse(await cachedFor(keepsNames + text, ASSEMBLER, build));
}
