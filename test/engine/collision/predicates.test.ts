import fc from 'fast-check';
import { expect, it } from 'vitest';
import { dotSign, wideCross } from '../../../src/engine/collision/convex/predicates.js';
import { bigCross, bigDot, toBigVector } from '../../../src/fixed/tensor.js';
import { add, Vector, vector } from '../../../src/fixed/vector.js';

const vectorsWithin = (mostBits) =>
  fc.integer({ min: 0, max: mostBits }).chain((bits) => {
    const part = fc.bigInt(-(1n << BigInt(bits)), 1n << BigInt(bits)).map(Number);
    return fc.tuple(part, part, part).map((parts) => vector(...parts));
  });

it('gives a cross product to its last digit, even of nearly parallel vectors', () => {
  fc.assert(
    fc.property(vectorsWithin(48), vectorsWithin(48), (a, change) => {
      const [b, out] = [add(new Vector(), a, change), new Vector()];
      const exponent = BigInt(wideCross(out, a, b));
      bigCross(toBigVector(a), toBigVector(b)).forEach((part, axis) => {
        const error = (toBigVector(out)[axis] << exponent) - part;
        expect(error < 0n ? -error : error).toBeLessThan(1n << exponent);
      });
    }),
    { numRuns: 1000 },
  );
});

it('gives the sign of a dot product, even of nearly perpendicular vectors', () => {
  fc.assert(
    fc.property(vectorsWithin(45), vectorsWithin(45), (a, change) => {
      const b = add(new Vector(), vector(a.y, -a.x, 0), change);
      expect(dotSign(a, b)).toBe(Math.sign(Number(bigDot(toBigVector(a), toBigVector(b)))));
    }),
    { numRuns: 1000 },
  );
});
