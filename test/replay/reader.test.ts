import { constants, gunzipSync, gzipSync } from 'node:zlib';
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
  ['big-endian UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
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

test('a CRLF that is split between gzip members is one line end', () => {
  const members = [`${text.slice(0, text.indexOf('\n'))}\r`, '', '\n{,}'].map((part) => gzipSync(part));
  expect(errorOf(() => Replay.parse(Buffer.concat(members))).message).toContain('line 2 ');
});

describe.each([
  ['our gzip', bytes],
  ["zlib's gzip", gzipSync(text)],
])('%s', (_, packed) => {
  const zeros = [1, 3, 4, 512, 300_000].map((count) => Buffer.alloc(count));
  const paddings = [...['', '\n', '\r\n', ' \n\n\n\n'].map((blank) => Buffer.from(blank)), ...zeros];
  const expectDamaged = (...parts) =>
    expect(errorOf(() => Replay.parse(Buffer.concat(parts))).message).toContain('gzip data is damaged');

  test('reads the same with zeros or blank space after it', () => {
    for (const tail of zeros) expect(gunzipSync(Buffer.concat([packed, tail])).toString()).toBe(text);
    for (const tail of paddings) expect({ ...Replay.parse(Buffer.concat([packed, tail])) }).toEqual({ ...whole });
  });

  test('is refused with a wrong CRC or length, whatever follows', () => {
    for (let back = 1; back <= 8; back++) {
      const wrong = Uint8Array.from(packed, (byte, index) => (index === packed.length - back ? byte ^ 1 : byte));
      expect(() => gunzipSync(wrong)).toThrow(/incorrect (data|length) check/);
      for (const tail of [...paddings, Buffer.from('x'), packed.subarray(0, 5), packed]) expectDamaged(wrong, tail);
    }
  });

  test('is refused if more than padding follows, which may be a damaged member', () => {
    expectDamaged(packed, packed.subarray(1));
    expectDamaged(packed, Buffer.alloc(20_000), packed);
  });

  test('keeps its text if it is cut in its trailer, or in the header of a further member', () => {
    const twice = Buffer.concat([packed, packed]);
    for (let length = packed.length - 8; length <= packed.length + 10; length++)
      expect(Replay.parse(twice.subarray(0, length)).ticks).toBe(30);
  });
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
    ['UTF-16 with no byte-order mark', Buffer.from(text, 'utf16le')],
    ['UTF-16 with no byte-order mark', Buffer.from(text, 'utf16le').swap16()],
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
    ['checksum', ([header]) => (header.snapshot = Buffer.from(new World().snapshot()).toString('base64').slice(0, -8))],
    ['checksum', ([header]) => header.define.pop()],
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
