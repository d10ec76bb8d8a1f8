// A new body's mass properties, and the solver's form of them. That is most of the work of making a body, and games make
// many alike, so each shape remembers the columns of the last body that it alone made up.
import { ownDynamics, setDynamics } from '../../engine/bodies/dynamics.js';
import { checkSizes, KILOGRAM, measureBody } from '../../engine/bodies/limits.js';
import type { Piece } from '../../engine/bodies/mass.js';
import { type MassProperties, storeOwnProperties } from '../../engine/bodies/mass.js';
import type { Engine } from '../../engine/engine.js';
import type { Shape } from '../../engine/shapes/shape.js';
import type { BodyRow } from '../../engine/tables.js';
import { BODY, DYNAMIC } from '../../engine/tables.js';
import { store } from '../../fixed/vector.js';
import { toFixed, toPose, toVector } from '../input.js';
import { toInertiaTensor } from './inertia.js';
import { type BodyData, type GeometryData, MATERIAL_ATTRIBUTES } from './options.js';

export interface Weighing {
  readonly options: BodyData;
  readonly properties: MassProperties;
  /** From `BODY.gyration` on, once a body has had them worked out. */
  columns?: Float64Array;
}

const lastWeighings = new WeakMap<Shape, Weighing>();

export function toPiece(shape: Shape, { position, rotation, density }: GeometryData): Piece {
  return { shape, pose: toPose(position, rotation), density: toFixed(density ?? MATERIAL_ATTRIBUTES.density.default) };
}

function areEqual(first: readonly number[] | undefined, second: readonly number[] | undefined): boolean {
  return first === second || (!!first && !!second && first.every((part, index) => part === second[index]));
}

/** For bodies of one and the same shape: whether all that `setDynamics` reads is equal. */
function weighAlike(first: BodyData, second: BodyData): boolean {
  const one = first.geometries[0];
  const other = second.geometries[0];
  return (
    first.mass === second.mass &&
    first.linearDamping === second.linearDamping &&
    first.angularDamping === second.angularDamping &&
    first.gravityScale === second.gravityScale &&
    one.density === other.density &&
    areEqual(first.inertia, second.inertia) &&
    areEqual(first.centerOfMass, second.centerOfMass) &&
    areEqual(one.position, other.position) &&
    areEqual(one.rotation, other.rotation)
  );
}

/** Throws if the body would be too large, small, heavy or light. `shapes` are those of its geometries. */
export function weigh(type: number, options: BodyData, shapes: readonly Shape[]): Weighing {
  const isSimple = type === DYNAMIC && shapes.length === 1;
  const last = isSimple ? lastWeighings.get(shapes[0]) : undefined;
  if (last && weighAlike(last.options, options)) return last;
  const pieces = shapes.map((shape, index) => toPiece(shape, options.geometries[index]));
  checkSizes(type, pieces);
  const { mass, centerOfMass, inertia } = options;
  const properties = measureBody(
    type,
    pieces,
    mass && mass * KILOGRAM,
    centerOfMass && toVector(centerOfMass),
    inertia && toInertiaTensor(inertia),
  );
  const weighing = { options, properties };
  if (isSimple) lastWeighings.set(shapes[0], weighing);
  return weighing;
}

/** The body must have its type, attributes and geometries. */
export function storeWeighing(engine: Engine, body: BodyRow, weighing: Weighing): void {
  const { properties, columns } = weighing;
  const { data } = engine.bodies;
  if (columns) {
    data.set(columns, body + BODY.gyration);
    data[body + BODY.mass] = data[body + BODY.clusterMass] = properties.mass;
    data[body + BODY.cluster] = body;
    store(data, body + BODY.localCenterOfMass, properties.center);
    return;
  }
  storeOwnProperties(engine, body, properties);
  setDynamics(engine, body, ownDynamics(engine, body));
  weighing.columns = data.slice(body + BODY.gyration, body + BODY.gravityMomentExponent + 1);
}
