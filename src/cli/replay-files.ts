// Which replays a run takes.
import { readdirSync, statSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import { InvalidArgumentError } from 'commander';
import { CairnError } from '../errors.js';
import { withFile } from '../node/file-error.js';

export interface Shard {
  /** From 1. */
  readonly index: number;
  readonly count: number;
}

export function readShard(text: string): Shard {
  const [, index, count] = (/^(\d{1,6})\/(\d{1,6})$/.exec(text) ?? []).map(Number);
  if (index >= 1 && index <= count) return { index, count };
  throw new InvalidArgumentError('It must be i/n, with i from 1 to n, such as 2/4.');
}

/** Each file once, in the order given. */
export function findReplays(paths: readonly string[]): string[] {
  return [...new Map(paths.flatMap(replaysAt).map((file) => [resolve(file), file])).values()];
}

/** Files are dealt out in the order of their names, so the shards add up whatever the system or the arguments' order. */
export function takeShard(files: readonly string[], { index, count }: Shard): string[] {
  const nameOf = (file: string): string => resolve(file).replaceAll(sep, '/');
  const sorted = files.map(nameOf).sort();
  const taken = new Set(sorted.filter((_, place) => place % count === index - 1));
  return files.filter((file) => taken.has(nameOf(file)));
}

function replaysAt(path: string): string[] {
  if (!withFile('read', path, () => statSync(path, { throwIfNoEntry: false }))?.isDirectory()) return [path];
  const files = replaysUnder(path);
  // An empty folder must not pass, or a wrong path in CI would check nothing.
  if (files.length === 0) throw new CairnError('file-error', `There are no .cairn files in ${path}.`);
  return files;
}

function replaysUnder(folder: string): string[] {
  return withFile('read', folder, () => readdirSync(folder, { withFileTypes: true }))
    .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return replaysUnder(path);
      return /\.cairn(\.gz)?$/i.test(entry.name) ? [path] : [];
    });
}
