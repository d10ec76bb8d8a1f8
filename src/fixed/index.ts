// The entry point `cairn-physics/fixed`.
export { fromNumber, fromRaw, toNumber, toRaw, unitFromNumber, unitToNumber } from './convert.js';
export { exp, log, pow } from './exponential.js';
export type { FixedRotation } from './public-rotation.js';
export { fromAxisAngle, invertRotation, multiplyRotations, rotateVector } from './public-rotation.js';
export type { FixedVector } from './public-vector.js';
export { addVectors, cross, dot, length, normalize, scaleVector, subtractVectors } from './public-vector.js';
export { add, divide, multiply, ONE, sqrt, subtract } from './scalar.js';
export { acos, asin, atan2, cos, PI, sin, tan } from './trig.js';
export type { Fixed, Real, Unit } from './types.js';
