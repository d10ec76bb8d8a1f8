import { constants, gzipSync } from 'node:zlib';
import { Replay, World } from 'cairn-physics';
import { describe, expect, test } from 'vitest';
import { edited, errorOf, type Line, linesOf, recordRolling, rolling, textOf } from './support.js';

const bytes = recordRolling(30);
const text = textOf(linesOf(bytes));
const whole = Replay.parse(bytes);

function sortKeys(_: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

test.each<[string, string | Uint8Array | ArrayBuffer]>([
  ['plain bytes', Buffer.from(text)],
  ['an ArrayBuffer', new Uint8Array(bytes).buffer],
  ['CRLF', text.replaceAll('\n', '\r\n')],
  ['CR', text.replaceAll('\n', '\r')],
  ['a byte-order mark', `\ufeff${text}`],
  ["PowerShell's UTF-16", Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le')],
  ['big-endian UTF-16 with no mark', Buffer.from(text, 'utf16le').swap16()],
  ['blank lines', `\n${text.replaceAll('\n', ' \n\t\n')}\n`],
  ['no last newline', text.trimEnd()],
  ['sorted keys', textOf(JSON.parse(JSON.stringify(linesOf(bytes), sortKeys)))],
  ['unknown keys', text.replace('{"tick":3,', '{"tick":3,"note":1,')],
  ['stored gzip', gzipSync(text, { level: 0 })],
  ['gzip in two members', Buffer.concat([gzipSync(text.slice(0, 999)), gzipSync(text.slice(999))])],
])('%s reads the same', (_, contents) => {
  const replay = Replay.parse(contents);
  expect({ ...replay }).toEqual({ ...whole });
  expect([replay.verify().ok, replay.verify({ game: rolling }).ok]).toEqual([true, true]);
});

test.each(['utf8', 'utf16le'])('text in other scripts is kept in %s, wherever its bytes are split', (encoding) => {
  const config = 'Åre 石 🪨';
  const [header, ...rest] = linesOf(bytes);
  const encoded = Buffer.from(`\ufeff${textOf([{ config, ...header }, ...rest])}`, encoding);
  const members = [...encoded.subarray(0, 900)].map((byte) => gzipSync(Uint8Array.of(byte)));
  expect(encoded.indexOf('🪨', 0, encoding)).toBeLessThan(890);
  expect(Replay.parse(Buffer.concat([...members, gzipSync(encoded.subarray(900))])).header.config).toBe(config);
});

describe('a file cut short', () => {
  const headerLength = text.indexOf('\n');

  test('opens to its last whole tick, and says so', () => {
    for (let length = headerLength; length < text.length - 1; length += 97) {
      const ticks = text.slice(0, length).match(/^\{"tick".*"stateHash":"\w+"\}$/gm)?.length ?? 0;
      const kept = text.slice(0, length);
      for (const contents of [kept, gzipSync(kept, { finishFlush: constants.Z_SYNC_FLUSH })]) {
        expect(Replay.parse(contents)).toMatchObject({ ticks, endTick: ticks, cutShort: true });
      }
    }
  });

  test('in its gzip data verifies as far as it goes', () => {
    const result = Replay.parse(bytes.subarray(0, -200)).verify({ game: rolling });
    expect(result).toMatchObject({ ok: true, cutShort: true, message: expect.stringContaining('cut short') });
    expect(result.ticks).toBeGreaterThan(10);
  });

  test('in its header is refused', () => {
    expect(errorOf(() => Replay.parse(text.slice(0, headerLength - 1))).message).toContain('cut short');
  });
});

describe('malformed input is refused', () => {
  const badCrc = bytes.map((byte, index) => (index === bytes.length - 6 ? byte ^ 1 : byte));

  test.each<[string, string | Uint8Array]>([
    ['empty', ''],
    ['not the header', 'hello\n'],
    ['not the header', '{"tick":1}\n'],
    ['a snapshot', new World().snapshot()],
    ['line 32 is not a JSON object', text.replace(/}\n$/, ',}\n')],
    ['JSON Lines', JSON.stringify(linesOf(bytes), null, 2)],
    ['gzip data is damaged', badCrc],
    ['line 4 is not a JSON object', text.replace('{"tick":3,', '{"tick":3').replaceAll('\n', '\r\n')],
    ['after the closing line', text + text],
  ])('as %s', (cause, contents) => {
    const error = errorOf(() => Replay.parse(contents));
    expect(error).toMatchObject({ code: 'invalid-replay', message: expect.stringContaining(cause) });
  });

  test.each<[string, (lines: Line[]) => unknown]>([
    ['line 6: tick must be 5', (lines) => lines.splice(5, 1)],
    ['end must be 29', (lines) => lines.splice(30, 1)],
    ['none of the keys', (lines) => lines.splice(5, 0, {})],
    ['does not hold', (lines) => lines.splice(5, 0, { restore: 4, back: 1 })],
    ['game.players', ([header]) => (header.game.players = 1e9)],
    ['base64', ([header]) => (header.snapshot = '!!!!')],
    ['checksum', ([header]) => (header.snapshot = header.snapshot.slice(0, -8))],
    ['nested', ([header]) => (header.config = JSON.parse('['.repeat(201) + ']'.repeat(201)))],
  ])('with %j', (cause, edit) => {
    const error = errorOf(() => edited(bytes, edit));
    expect(error).toMatchObject({ code: 'invalid-replay', message: expect.stringContaining(cause) });
  });

  test('if it is of a later format, or of the wrong type', () => {
    expect(errorOf(() => edited(bytes, ([header]) => header.formatVersion++)).code).toBe('unsupported-version');
    expect(errorOf(() => Replay.parse(null as never)).code).toBe('invalid-argument');
  });
});

test('a replay does not change with the bytes that it was parsed from', () => {
  const buffer = Buffer.from(bytes);
  const replay = Replay.parse(buffer);
  buffer.fill(0);
  expect(replay.verify().ok).toBe(true);
});
