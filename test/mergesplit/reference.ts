// Mass properties and momenta from textbook formulas, in BigInt reals with 200 fractional bits. It reads only what any
// caller can: shapes, densities, poses and each body's mass.
import { ONE, over, PI, sandwich, times, turnMatrix } from '../support/oracle.js';

const exactly = (value: number): bigint => BigInt(Math.round(value * 2 ** 100)) << 100n;
const realsOf = (vector): bigint[] => Object.values<number>(vector).map(exactly);
const toNumber = (value: bigint): number => Number(value) / Number(ONE);
const plus = (a: bigint[], b: bigint[], factor = ONE) => a.map((entry, index) => entry + times(b[index], factor));
const total = (values: bigint[]) => values.reduce((sum, value) => sum + value);
const product = (...factors: bigint[]) => factors.reduce(times);
const quaternionOf = (rotation) => Object.values<number>(rotation).map((part) => BigInt(part * 2 ** 26));

function place({ position, rotation }, point: bigint[]) {
  const turn = quaternionOf(rotation);
  const turned = sandwich(turn, point).map((entry) => entry / total(turn.map((part) => part * part)));
  return plus(realsOf(position), turned);
}

/** The volume, and the principal moments of a unit mass. */
function solidOf(shape): [bigint, bigint[]] {
  if (shape.type === 'box') {
    const [x, y, z] = realsOf(shape.halfExtents);
    const moments = [
      [y, z],
      [x, z],
      [x, y],
    ].map(([a, b]) => (times(a, a) + times(b, b)) / 3n);
    return [8n * product(x, y, z), moments];
  }
  const [r, h] = [exactly(shape.radius), exactly(shape.halfHeight ?? 0)];
  const [tube, caps] = [2n * product(PI, r, r, h), (4n * product(PI, r, r, r)) / 3n];
  const [rr, hh] = [times(r, r), times(h, h)];
  const along = times(tube, rr / 2n) + times(caps, (2n * rr) / 5n);
  const across = times(tube, rr / 4n + hh / 3n) + times(caps, (2n * rr) / 5n + hh + (3n * times(h, r)) / 4n);
  return [tube + caps, [across, along, across].map((moment) => over(moment, tube + caps))];
}

function partsOf(body) {
  const solids = body.geometries.map((geometry) => solidOf(geometry.shape));
  const weights = body.geometries.map((geometry, index) => times(solids[index][0], exactly(geometry.density)));
  return body.geometries.map((geometry, index) => ({
    mass: over(times(exactly(body.mass), weights[index]), total(weights)),
    center: place(body, realsOf(geometry.position)),
    gyration: [geometry, body].reduce(
      (tensor, { rotation }) => turnMatrix(quaternionOf(rotation), tensor),
      [...solids[index][1], 0n, 0n, 0n],
    ),
  }));
}

/** Of some bodies taken as one: the centre of mass, and the inertia about it as nine numbers. */
export function massPropertiesOf(bodies) {
  const parts = bodies.flatMap(partsOf);
  const mass = total(parts.map((part) => part.mass));
  const center = parts.reduce((sum, part) => plus(sum, part.center, over(part.mass, mass)), [0n, 0n, 0n]);
  let inertia = [0n, 0n, 0n, 0n, 0n, 0n];
  for (const part of parts) {
    const [x, y, z] = plus(part.center, center, -ONE);
    const orbit = [y * y + z * z, x * x + z * z, x * x + y * y, -x * y, -x * z, -y * z].map((entry) => entry / ONE);
    inertia = plus(inertia, plus(part.gyration, orbit), part.mass);
  }
  const [xx, yy, zz, xy, xz, yz] = inertia.map(toNumber);
  return { centerOfMass: center.map(toNumber), inertia: [xx, xy, xz, xy, yy, yz, xz, yz, zz] };
}

const cross = (a: bigint[], b: bigint[]) =>
  [1, 2, 0].map((axis) => times(a[axis], b[(axis + 1) % 3]) - times(a[(axis + 1) % 3], b[axis]));
const dot = (a: bigint[], b: bigint[]) => total(a.map((entry, axis) => times(entry, b[axis])));

/** Momentum; and angular momentum and energy as seen from the common centre of mass, which moves with them. */
export function momentaOf(bodies) {
  const masses = bodies.map((body) => exactly(body.mass));
  const mean = (name: string) =>
    bodies.reduce(
      (sum, body, index) => plus(sum, realsOf(body[name]), over(masses[index], total(masses))),
      [0n, 0n, 0n],
    );
  const [center, drift] = [mean('centerOfMass'), mean('velocity')];
  let [angular, energy] = [[0n, 0n, 0n], 0n];
  for (const [index, body] of bodies.entries()) {
    const [inertia, spin] = [realsOf(body.inertia), realsOf(body.angularVelocity)];
    const own = [0, 3, 6].map((row) => dot(inertia.slice(row, row + 3), spin));
    const velocity = plus(realsOf(body.velocity), drift, -ONE);
    angular = plus(plus(angular, own), cross(plus(realsOf(body.centerOfMass), center, -ONE), velocity), masses[index]);
    energy += (times(masses[index], dot(velocity, velocity)) + dot(own, spin)) / 2n;
  }
  const linear = drift.map((entry) => toNumber(times(entry, total(masses))));
  return { linear, angular: angular.map(toNumber), energy: toNumber(energy) };
}
