// What queries give back.
import { FIXED_BITS, MASS_BITS } from '../engine/constants.js';
import { touchesOf } from '../engine/queries/contacts.js';
import type { Found } from '../engine/queries/find.js';
import { FIXED_ONE, setChecking, twoTo, UNIT_ONE } from '../fixed/rounding.js';
import { scaleByRatio } from '../fixed/vector.js';
import type { Host } from './host.js';
import { toVec3 } from './input.js';
import type { Contact, Hit, Overlap } from './query/types.js';

/** Runs some work with overflow checks on, if the world has them. */
export function inModeOf<Result>(host: Host, work: () => Result): Result {
  const wasChecking = setChecking(host.isChecked);
  try {
    return work();
  } finally {
    setChecking(wasChecking);
  }
}

export function toOverlap({ core, bodyHandles, geometryHandles }: Host, geometry: number): Overlap {
  return Object.freeze({ body: bodyHandles.of(core.engine.bodyOf(geometry)), geometry: geometryHandles.of(geometry) });
}

export function toHit({ core, bodyHandles, geometryHandles }: Host, { geometry, impact }: Found): Hit {
  return Object.freeze({
    body: bodyHandles.of(core.engine.bodyOf(geometry)),
    geometry: geometryHandles.of(geometry),
    distance: impact.distance / FIXED_ONE + 0,
    point: toVec3(impact.point),
    normal: toVec3(impact.normal, UNIT_ONE),
  });
}

export function readContacts(host: Host, body: number): readonly Contact[] {
  const { engine } = host.core;
  const touches = inModeOf(host, () => touchesOf(engine, body));
  return Object.freeze(
    touches.map(({ geometry, otherGeometry, normal, points, impulse, massExponent }) =>
      Object.freeze({
        geometry: host.geometryHandles.of(geometry),
        otherBody: host.bodyHandles.of(engine.bodyOf(otherGeometry)),
        otherGeometry: host.geometryHandles.of(otherGeometry),
        normal: toVec3(normal, UNIT_ONE),
        points: Object.freeze(points.map((point) => toVec3(point))),
        force: toVec3(
          scaleByRatio(impulse, impulse, engine.substepRate, 1),
          twoTo(FIXED_BITS + MASS_BITS - massExponent),
        ),
      }),
    ),
  );
}
