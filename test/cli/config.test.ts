import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readConfig } from '../../src/cli/files.js';
import { scratchFolder } from '../node/scratch.js';

const path = join(scratchFolder(), 'level.json');
const level = { name: 'Åre', walls: [1, 2] };
const text = JSON.stringify(level, null, 2);

function read(contents: string | Uint8Array): unknown {
  writeFileSync(path, contents);
  return readConfig(path);
}

test.each([
  ['CRLF and a byte-order mark', `\ufeff${text.replaceAll('\n', '\r\n')}\r\n\r\n`],
  ['UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['big-endian UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
])('a config with %s reads the same', (_, contents) => {
  expect(read(contents)).toEqual(level);
});

test('a config that is too large or too deep is refused', () => {
  expect(() => read('['.repeat(1000))).toThrow('nested more than 256 deep');
  truncateSync(path, 32 * 2 ** 20 + 1);
  expect(() => readConfig(path)).toThrow('larger than 32 MiB');
});

test('a config in a code page, in UTF-16 with no mark, or with bad syntax, is refused with the cause', () => {
  expect(() => read(Buffer.from(text, 'latin1'))).toThrow('Save it as UTF-8');
  expect(() => read(Buffer.from('{}', 'utf16le'))).toThrow('Save it as UTF-8');
  expect(() => read('{\n"a": 1,\n}')).toThrow(/not JSON.*line 3/);
});
