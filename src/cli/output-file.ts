import { lstatSync, statSync } from 'node:fs';
import { CairnError } from '../errors.js';
import { withFile } from '../node/file-error.js';

/** Refuses before long work what would be refused after it. Not even `force` lets an output replace an input. */
export function assertMayWrite(path: string, force: boolean | undefined, inputs: readonly string[]): void {
  if (!withFile('write', path, () => lstatSync(path, { throwIfNoEntry: false }))) return;
  const refusal = (reason: string): CairnError => new CairnError('file-error', `Cannot write ${path}: ${reason}`);
  const [output, ...others] = [path, ...inputs].map((file) =>
    withFile('read', file, () => statSync(file, { throwIfNoEntry: false, bigint: true })),
  );
  if (output?.isDirectory()) throw refusal('it is a folder.');
  if (output && others.some((input) => input?.ino === output.ino && input.dev === output.dev)) {
    throw refusal('it is a replay that this command reads. Name a new file.');
  }
  if (!force) throw refusal('it already exists. Add --force to overwrite it.');
}
