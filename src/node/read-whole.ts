import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { CairnError } from '../errors.js';
import { withFile } from './file-error.js';

const MIB = 0x10_0000;
const MAX_PIPED_BYTES = 256 * MIB;

export function readPipe(path: string | URL): Uint8Array {
  return readWhole('What comes through the pipe', path, MAX_PIPED_BYTES);
}

/** Reads a file or a pipe into memory. A pipe does not tell its length, so it is read no further than the limit. */
export function readWhole(what: string, path: string | URL, mostBytes: number): Uint8Array {
  const file = withFile('read', path, () => openSync(path, 'r'));
  try {
    const [buffer, { size }] = [Buffer.alloc(MIB), fstatSync(file)];
    const chunks: Buffer[] = [];
    for (let total = 0; Math.max(size, total) <= mostBytes; ) {
      const length = withFile('read', path, () => readSync(file, buffer));
      if (length === 0) return Buffer.concat(chunks);
      chunks.push(Buffer.from(buffer.subarray(0, length)));
      total += length;
    }
    throw new CairnError('limit-exceeded', `${what} ${String(path)} is larger than ${mostBytes / MIB} MiB.`);
  } finally {
    closeSync(file);
  }
}
