// The entry point `cairn-physics/fixed`.

export { exp, log, pow } from './public/exponential.js';
export type { FixedRotation } from './public/rotation.js';
export { fromAxisAngle, invertRotation, multiplyRotations, rotateVector } from './public/rotation.js';
export {
  add,
  divide,
  fromNumber,
  fromRaw,
  multiply,
  ONE,
  sqrt,
  subtract,
  toNumber,
  toRaw,
  unitFromNumber,
  unitToNumber,
} from './public/scalar.js';
export { acos, asin, atan2, cos, PI, sin, tan } from './public/trig.js';
export type { Fixed, Real, Unit } from './public/types.js';
export type { FixedVector } from './public/vector.js';
export { addVectors, cross, dot, length, normalize, scaleVector, subtractVectors } from './public/vector.js';
