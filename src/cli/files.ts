// The files that flags name: a config to read, and an output to write.
import { lstatSync, statSync } from 'node:fs';
import { CairnError } from '../errors.js';
import { withFile } from '../node/file-error.js';
import { parseJson } from '../node/parse-json.js';
import { readWhole } from '../node/read-whole.js';

/** Well under the longest line of a replay, whose header must hold the config. */
export const MAX_CONFIG_BYTES = 32 * 0x10_0000;

export function readConfig(path: string): unknown {
  return parseJson(`The config ${path}`, readWhole('The config', path, MAX_CONFIG_BYTES));
}

/** Refuses before long work what would be refused after it. Not even `force` lets an output replace an input. */
export function assertMayWrite(path: string, force: boolean | undefined, inputs: readonly string[]): void {
  if (!withFile('write', path, () => lstatSync(path, { throwIfNoEntry: false }))) return;
  const refusal = (reason: string): CairnError => new CairnError('file-error', `Cannot write ${path}: ${reason}`);
  const [output, ...others] = [path, ...inputs].map((file) =>
    withFile('read', file, () => statSync(file, { throwIfNoEntry: false, bigint: true })),
  );
  if (output?.isDirectory()) throw refusal('it is a folder.');
  if (output && others.some((input) => input?.ino === output.ino && input.dev === output.dev)) {
    throw refusal('it is a file that this command reads. Name a new file.');
  }
  if (!force) throw refusal('it already exists. Add --force to overwrite it.');
}
