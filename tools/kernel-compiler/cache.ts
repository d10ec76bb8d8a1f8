// Keeps the results of recent builds on disk. Several builds may use one folder at the same time.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const MAX_ENTRIES = 48;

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
