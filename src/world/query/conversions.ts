// Checks on what callers pass to queries, and the plain data that queries give back.

import { FIXED_BITS, MASS_BITS } from '../../engine/constants.js';
import { touchesOf } from '../../engine/queries/contacts.js';
import type { Found } from '../../engine/queries/find.js';
import { ENDLESS } from '../../engine/queries/path.js';
import type { Filter } from '../../engine/queries/search.js';
import type { Shape } from '../../engine/shapes/shape.js';
import type { BodyRow, GeometryRow } from '../../engine/tables.js';
import { CairnError } from '../../errors.js';
import { type Pose, transformPoint } from '../../fixed/pose.js';
import { FIXED_ONE, nearest, setChecking, twoTo, UNIT_ONE } from '../../fixed/rounding.js';
import { copy, scaleByRatio, Vector, vector } from '../../fixed/vector.js';
import { readBits } from '../body/attribute.js';
import { readPosition, readQuaternion } from '../body/options.js';
import type { Host } from '../host.js';
import { readBoolean, readComponents, readNumber, toFixed, toPose, toVec3, toVector } from '../input.js';
import { buildShape, readShape } from '../shape/options.js';
import type { Contact, Hit, Overlap } from './types.js';

type Options = Record<string, unknown>;

/** Enough bits that a direction's rounding does not show across the whole world. */
const HEADING_ONE = 0x4000_0000_0000;
const NO_BODIES: readonly number[] = [];

export function readPoint(field: string, value: unknown): Vector {
  return toVector(readPosition(field, value));
}

/** A direction of any length, as integers of which the largest is 2^46. */
export function readHeading(field: string, value: unknown): Vector {
  const [x, y, z] = readComponents(field, value, 3);
  const largest = Math.max(Math.abs(x), Math.abs(y), Math.abs(z));
  if (largest === 0) {
    throw new CairnError('invalid-argument', `${field} must be a vector of non-zero length, but is all zeros.`);
  }
  const scaled = (part: number): number => nearest((part / largest) * HEADING_ONE);
  return vector(scaled(x), scaled(y), scaled(z));
}

export function readReach(value: unknown): number {
  if (value === undefined || value === Number.POSITIVE_INFINITY) return ENDLESS;
  return toFixed(Math.min(readNumber('maxDistance', value, 0), ENDLESS / FIXED_ONE));
}

function readIgnored({ bodyHandles }: Host, value: unknown): readonly number[] {
  if (value === undefined) return NO_BODIES;
  if (!Array.isArray(value)) return [bodyHandles.ticketOf('ignore', value).row()];
  return Array.from(value, (body, index) => bodyHandles.ticketOf(`ignore[${index}]`, body).row());
}

export function readFilter(host: Host, { mask, ignore, includeSensors }: Options): Filter {
  return {
    mask: mask === undefined ? -1 : readBits('mask', mask),
    ignored: readIgnored(host, ignore),
    includesSensors: includeSensors !== undefined && readBoolean('includeSensors', includeSensors),
  };
}

/** A convex shape, and the pose of its centre. */
export function readProbe(options: Options): { shape: Shape; pose: Pose } {
  const description = readShape('shape', options.shape);
  const shape = buildShape(description);
  if (shape.surface) {
    throw new CairnError('invalid-argument', `The shape of a query must be convex, but is a ${description.type}.`);
  }
  const rotation = options.rotation === undefined ? undefined : readQuaternion('rotation', options.rotation);
  const pose = toPose(readPosition('position', options.position), rotation);
  copy(pose.position, transformPoint(new Vector(), pose, shape.center));
  return { shape, pose };
}

/** Runs some work with overflow checks on, if the world has them. */
export function inModeOf<Result>(host: Host, work: () => Result): Result {
  const wasChecking = setChecking(host.isChecked);
  try {
    return work();
  } finally {
    setChecking(wasChecking);
  }
}

export function toOverlap({ core, bodyHandles, geometryHandles }: Host, geometry: GeometryRow): Overlap {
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

export function readContacts(host: Host, body: BodyRow): readonly Contact[] {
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
