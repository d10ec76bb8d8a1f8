// Checks on what callers pass to queries.
import { ENDLESS } from '../engine/queries/path.js';
import type { Filter } from '../engine/queries/search.js';
import type { Shape } from '../engine/shapes/shape.js';
import { CairnError } from '../errors.js';
import { type Pose, transformPoint } from '../fixed/pose.js';
import { FIXED_ONE, nearest } from '../fixed/rounding.js';
import { copy, Vector, vector } from '../fixed/vector.js';
import { BODY_READERS, readBits, readPosition } from './body-options.js';
import { toPose, toVector } from './create-body.js';
import type { Host } from './host.js';
import { readBoolean, readComponents, readNumber, toFixed } from './input.js';
import { buildShape, readShape } from './shape/options.js';
import { ENDLESS } from '../../engine/queries/path.js';
import type { Filter } from '../../engine/queries/search.js';
import type { Shape } from '../../engine/shapes/shape.js';
import { CairnError } from '../../errors.js';
import { type Pose, transformPoint } from '../../fixed/pose.js';
import { FIXED_ONE, nearest } from '../../fixed/rounding.js';
import { copy, Vector, vector } from '../../fixed/vector.js';
import { toPose, toVector } from '../body/create.js';
import { BODY_READERS, readBits, readPosition } from '../body/options.js';
import type { Host } from '../host.js';
import { readBoolean, readComponents, readNumber, toFixed } from '../input.js';
import { buildShape, readShape } from '../shape-options.js';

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
  const rotation = options.rotation === undefined ? undefined : BODY_READERS.rotation('rotation', options.rotation);
  const pose = toPose(readPosition('position', options.position), rotation);
  copy(pose.position, transformPoint(new Vector(), pose, shape.center));
  return { shape, pose };
}
