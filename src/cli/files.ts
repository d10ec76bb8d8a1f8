// The files that flags name: a config to read, and an output to write.
import { lstatSync, statSync } from 'node:fs';
import { CairnError } from '../errors.js';
import { withFile } from '../node/file-error.js';
import { readWhole } from '../node/read-whole.js';
import { decoderFor } from '../replay/text-lines.js';
import { checkJsonLimits } from '../state/json-limits.js';

/** Well under the longest line of a replay, whose header must hold the config. */
const MAX_CONFIG_BYTES = 32 * 0x10_0000;

/** Reads a JSON file in UTF-8, or in the UTF-16 that PowerShell writes. */
export function readConfig(path: string): unknown {
  const text = decode(path, readWhole('The config', path, MAX_CONFIG_BYTES));
  if (text.includes('\0')) throw notUtf8(path);
  checkJsonLimits(`The config ${path}`, text);
  try {
    return JSON.parse(text);
  } catch (error) {
    const reason = (error as Error).message.replace(
      /at position (\d+).*/,
      (_, at) => `at line ${lineAt(text, Number(at))}`,
    );
    throw new CairnError('invalid-argument', `The config ${path} is not JSON: ${reason.replace(/\s+/g, ' ')}.`);
  }
}

function decode(path: string, bytes: Uint8Array): string {
  try {
    return decoderFor(bytes, { fatal: true }).decode(bytes);
  } catch {
    throw notUtf8(path);
  }
}

function notUtf8(path: string): CairnError {
  return new CairnError('invalid-argument', `The config ${path} is not UTF-8 text. Save it as UTF-8.`);
}

function lineAt(text: string, position: number): number {
  return text.slice(0, position).split(/\r\n?|\n/).length;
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
    throw refusal('it is a replay that this command reads. Name a new file.');
  }
  if (!force) throw refusal('it already exists. Add --force to overwrite it.');
}
