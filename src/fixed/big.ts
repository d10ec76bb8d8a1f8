// BigInt arithmetic with the library's rounding, for cold paths.

/** dividend ÷ divisor, to nearest, ties to even. */
export function bigDivide(dividend: bigint, divisor: bigint): bigint {
  if (divisor < 0n) return bigDivide(-dividend, -divisor);
  if (dividend < 0n) return -bigDivide(-dividend, divisor);
  const quotient = dividend / divisor;
  const excess = 2n * (dividend - quotient * divisor) - divisor;
  return excess > 0n || (excess === 0n && (quotient & 1n) === 1n) ? quotient + 1n : quotient;
}

/** value × 2^exponent, to nearest, ties to even. */
export function bigShift(value: bigint, exponent: number): bigint {
  return exponent >= 0 ? value << BigInt(exponent) : bigDivide(value, 1n << BigInt(-exponent));
}

export function bigAbs(value: bigint): bigint {
  return value < 0n ? -value : value;
}

export function bigMax(first: bigint, second: bigint): bigint {
  if (first > second) return first;
  return second;
}

/** The number of binary digits of |value|; 0 for 0. */
export function bigBitLength(value: bigint): number {
  const digits = bigAbs(value).toString(16);
  return 4 * (digits.length - 1) + 32 - Math.clz32(Number.parseInt(digits[0], 16));
}

/** The integer nearest to the square root of a non-negative value. */
export function bigSqrt(value: bigint): bigint {
  if (value === 0n) return 0n;
  // Newton's method falls to the floor of the root from any start above it.
  let root = 1n << BigInt((bigBitLength(value) + 1) >> 1);
  for (let next = (root + value / root) >> 1n; next < root; next = (root + value / root) >> 1n) root = next;
  return value - root * root > root ? root + 1n : root;
}
