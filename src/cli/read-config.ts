import { readFileSync, statSync } from 'node:fs';
import { CairnError } from '../errors.js';
import { withFile } from '../node/file-error.js';

/** Well under the longest line of a replay, whose header must hold the config. */
const LARGEST_CONFIG = 32 * 0x10_0000;

/** Reads a JSON file in UTF-8, or in the UTF-16 that PowerShell writes. */
export function readConfig(path: string): unknown {
  if (withFile('read', path, () => statSync(path)).size > LARGEST_CONFIG) {
    throw new CairnError('limit-exceeded', `The config ${path} is larger than ${LARGEST_CONFIG / 0x10_0000} MiB.`);
  }
  const text = decode(
    path,
    withFile('read', path, () => readFileSync(path)),
  );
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
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    throw new CairnError('invalid-argument', `The config ${path} is not UTF-8 text. Save it as UTF-8.`);
  }
}

/** JSON starts with an ASCII character, so UTF-16 shows by a zero byte even without a byte-order mark. */
function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || second === 0) return 'utf-16le';
  return (first === 0xfe && second === 0xff) || first === 0 ? 'utf-16be' : 'utf-8';
}

function lineAt(text: string, position: number): number {
  return text.slice(0, position).split(/\r\n?|\n/).length;
}
