// Forces, torques and impulses span some thirty orders of magnitude, so each carries a power of two of its own.
import { bitLength } from '../../fixed/rounding.js';
import { add, copy, crossFixed, isZero, largestComponent, load, shiftBy, store, Vector } from '../../fixed/vector.js';

/** Bits of a mantissa's largest component. */
const MANTISSA_BITS = 34;

/** mantissa × 2^exponent, in SI units. */
export class Scaled {
  readonly mantissa = new Vector();
  exponent = 0;

  set(mantissa: Vector, exponent: number): this {
    const spareBits = MANTISSA_BITS - bitLength(largestComponent(mantissa));
    this.exponent = isZero(mantissa) ? 0 : exponent - spareBits;
    shiftBy(this.mantissa, mantissa, spareBits);
    return this;
  }

  load(data: Float64Array, at: number): this {
    load(this.mantissa, data, at);
    this.exponent = data[at + 3];
    return this;
  }

  store(data: Float64Array, at: number): void {
    store(data, at, this.mantissa);
    data[at + 3] = this.exponent;
  }

  add(other: Scaled): this {
    if (isZero(other.mantissa)) return this;
    if (isZero(this.mantissa)) return this.set(other.mantissa, other.exponent);
    const exponent = Math.max(this.exponent, other.exponent);
    shiftBy(aligned, other.mantissa, other.exponent - exponent);
    return this.set(add(aligned, aligned, shiftBy(this.mantissa, this.mantissa, this.exponent - exponent)), exponent);
  }

  /** arm × force, for an arm with 20 fractional bits. */
  setMoment(arm: Vector, force: Scaled): this {
    const spareBits = MANTISSA_BITS - bitLength(largestComponent(arm));
    return this.set(crossFixed(aligned, shiftBy(aligned, arm, spareBits), force.mantissa), force.exponent - spareBits);
  }

  copy(source: Scaled): this {
    copy(this.mantissa, source.mantissa);
    this.exponent = source.exponent;
    return this;
  }
}

const aligned = new Vector();
