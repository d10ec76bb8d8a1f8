// Several manifolds may bear one load, as a table's legs do, or the tiles under a crate. Their springs would add up to one that
// is too stiff for a single sweep, and the table would shake for ever. So a body's part in each is softened by its number of
// such points, and together they are as stiff as one manifold's four. They are counted by welded clusters, which merging
// leaves as they are.
import { clamp } from '../../../fixed/rounding.js';
import type { Engine } from '../../engine.js';
import { BODY, type BodyRow, GEOMETRY, type GeometryRow, MAX_POINTS } from '../../tables.js';

const MAX_SHARING_POINTS = 64;

export function clusterOf(engine: Engine, geometry: GeometryRow): BodyRow {
  return engine.bodies.link(engine.bodyOf(geometry), BODY.cluster);
}

/** Whether a geometry is scenery or part of a compound. Between two others there is only ever one manifold. */
export function mayShareLoad(engine: Engine, geometry: GeometryRow): boolean {
  const { bodies, geometriesOfBody } = engine;
  if (engine.geometries.get(geometry, GEOMETRY.isScenery) !== 0) return true;
  const body = engine.bodyOf(geometry);
  const isWelded = bodies.get(clusterOf(engine, geometry), BODY.clusterMass) !== bodies.get(body, BODY.mass);
  return isWelded || geometriesOfBody.next(geometriesOfBody.first(body)) !== 0;
}

/** For a manifold that bore a load in the last tick. */
export function addSharingPoints({ bodies: { data }, solver }: Engine, cluster: BodyRow, count: number): void {
  if (data[cluster + BODY.sharesAt] !== solver.batchStamp) data[cluster + BODY.sharingPoints] = 0;
  data[cluster + BODY.sharesAt] = solver.batchStamp;
  data[cluster + BODY.sharingPoints] += count;
}

/** At least MAX_POINTS. `cluster` is 0 for a manifold that shares no load. */
export function sharingPointsOf({ bodies: { data }, solver }: Engine, cluster: BodyRow): number {
  const count = data[cluster + BODY.sharingPoints];
  return clamp(data[cluster + BODY.sharesAt] === solver.batchStamp ? count : 0, MAX_POINTS, MAX_SHARING_POINTS);
}
