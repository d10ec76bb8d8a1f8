import { constants, gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { joinBytes, Packer, unpack } from '../../src/replay/gzip.js';
import { fromBase64, toBase64 } from '../../src/state/base64.js';

test("base64 agrees with Node's", () => {
  fc.assert(
    fc.property(fc.uint8Array(), (bytes) => {
      expect(toBase64(bytes)).toBe(Buffer.from(bytes).toString('base64'));
      expect(fromBase64(toBase64(bytes))).toEqual(bytes);
    }),
  );
  for (const text of ['A', 'A===', 'AA=A', 'AAé=']) expect(fromBase64(text)).toBeUndefined();
});

test('zlib and our reader unpack all that was written before a flush, and the whole at the end', () => {
  const piece = fc.tuple(fc.string({ minLength: 1, maxLength: 60 }), fc.constantFrom(1, 1, 40, 3000), fc.boolean());
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 8 }), (pieces) => {
      const parts: Uint8Array[] = [];
      const packer = new Packer(true, (bytes) => parts.push(bytes));
      let written = '';
      const check = (finishFlush: number): void => {
        expect(gunzipSync(joinBytes(parts), { finishFlush }).toString() === written).toBe(true);
        expect(Buffer.concat([...unpack([joinBytes(parts)])]).toString() === written).toBe(true);
      };
      for (const [text, repeats, flushes] of pieces) {
        written += text.repeat(repeats);
        packer.write(text.repeat(repeats));
        if (!flushes) continue;
        packer.flush();
        check(constants.Z_SYNC_FLUSH);
      }
      packer.end();
      check(constants.Z_FINISH);
    }),
  );
});
