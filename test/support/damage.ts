import fc from 'fast-check';

export const EFFORT = Number(process.env.PROPERTY_EFFORT ?? 1);

/** fast-check leans toward small numbers, which would put most damage in the first bytes. */
export const anyPlace = fc.noBias(fc.nat());

/** One of the samples: cut, with bits flipped, or spliced to the end of another. */
export function damageOf(samples: Uint8Array[]) {
  const sample = fc.constantFrom(...samples);
  return fc.oneof(
    fc.tuple(sample, anyPlace).map(([bytes, at]) => Uint8Array.from(bytes.subarray(0, at % bytes.length))),
    fc
      .tuple(sample, fc.array(anyPlace, { minLength: 1, maxLength: 4 }))
      .map(([bytes, bits]) => bits.reduce(flip, bytes)),
    fc
      .tuple(sample, anyPlace, sample, anyPlace)
      .map(([a, end, b, start]) =>
        Uint8Array.from(Buffer.concat([a.subarray(0, end % a.length), b.subarray(start % b.length)])),
      ),
  );
}

/** A copy. `bit` wraps round. */
export function flip(bytes: Uint8Array, bit: number): Uint8Array {
  const copy = Uint8Array.from(bytes);
  copy[(bit >> 3) % copy.length] ^= 1 << (bit & 7);
  return copy;
}

/** What `run` gives, or the CairnError that it throws. Any other exception fails the test. */
export function outcomeOf(run: () => unknown) {
  try {
    return run();
  } catch (error) {
    if (error.name !== 'CairnError') throw error;
    return error;
  }
}
