// Finds the geometries that a path may meet, without changing any state.
//
// The engine's bounds are brought up to date as a step begins, so a body that was struck in the last step may have left
// them, and a new one has none. They are state, and a query must not mend them. Such strays get a small BVH of their own instead.
import { loadPose, Pose } from '../../fixed/pose.js';
import { IntList } from '../../state/arrays.js';
import { Store } from '../../state/store.js';
import type { Table } from '../../state/table.js';
import { poseOf } from '../bodies/motion.js';
import { shapePoseIn } from '../bodies/placement.js';
import { createLeaf, insertLeaf } from '../collision/broadphase/bvh.js';
import type { Engine } from '../engine.js';
import { AABB } from '../shapes/aabb.js';
import type { BodyRow, GeometryRow, NodeRow } from '../tables.js';
import { BODY, GEOMETRY, NODE, NODE_SCHEMA, WORLD, WORLD_ROW } from '../tables.js';
import { ENDLESS, Path } from './path.js';

/** Which geometries a query sees. */
export interface Filter {
  readonly mask: number;
  /** Rows of bodies. */
  readonly ignored: readonly number[];
  readonly includesSensors: boolean;
}

/** The part of a search that looks at one geometry. It may shorten the path's reach, but not start another search. */
export type Visit = (geometry: GeometryRow) => void;

const pending = new IntList<NodeRow>();
const cargoPath = new Path();
const bodyPose = new Pose();
const shapePose = new Pose();
const bounds = new AABB();
const cargoBounds = new AABB();

/** Calls `visit` with the item of each leaf that the path meets, the nearer ones first as a rule. */
function walkBVH({ data }: Table<'nodes'>, root: NodeRow, path: Path, visit: Visit): void {
  const base = pending.length;
  if (root !== 0) pending.push(root);
  while (pending.length > base) {
    const node = pending.pop();
    if (!path.overlaps(data, node + NODE.bounds)) continue;
    const left: NodeRow = data[node + NODE.left] | 0;
    const right: NodeRow = data[node + NODE.right] | 0;
    if (left === 0) visit(data[node + NODE.item] | 0);
    else {
      const isLeftFirst = path.meetsSooner(data, left + NODE.bounds, right + NODE.bounds);
      pending.push(isLeftFirst ? right : left);
      pending.push(isLeftFirst ? left : right);
    }
  }
}

function isSeen(engine: Engine, geometry: GeometryRow, { mask, ignored, includesSensors }: Filter): boolean {
  const { data } = engine.geometries;
  if ((data[geometry + GEOMETRY.category] & mask) === 0 || engine.isDisabled(engine.bodyOf(geometry))) return false;
  return (includesSensors || data[geometry + GEOMETRY.isSensor] === 0) && !ignored.includes(engine.bodyOf(geometry));
}

/**
 * A view of an engine for queries. It serves until the next step or restore: whatever a command moves gets new bounds
 * at once, so a game that mixes queries and commands pays for the strays once a tick.
 */
export class Search {
  readonly engine: Engine;
  private strays: Table<'nodes'> | undefined;
  private strayRoot: NodeRow = 0;

  constructor(engine: Engine) {
    this.engine = engine;
    const awake = engine.awakeBodies.current();
    for (let index = 0; index < awake.length; index++) this.addStraysOf(awake.items[index]);
  }

  /** Call this for a body that is made while the search serves. */
  addStraysOf(root: BodyRow): void {
    const { engine } = this;
    const { bodies, geometries, geometriesOfBody, nodes } = engine;
    poseOf(bodyPose, engine, root);
    for (let geometry = geometriesOfBody.first(root); geometry !== 0; geometry = geometriesOfBody.next(geometry)) {
      bounds.setAroundShape(geometries.attachment(geometry), shapePoseIn(shapePose, engine, geometry, bodyPose));
      if (!bounds.fitsIn(geometries.data, geometry + GEOMETRY.bounds, ENDLESS)) this.addStray(geometry);
    }
    const cargoTree = bodies.link(root, BODY.cargoTree);
    if (cargoTree === 0) return;
    bounds.setAroundAABB(cargoBounds.load(nodes.data, cargoTree + NODE.bounds), bodyPose);
    if (!bounds.fitsIn(nodes.data, bodies.link(root, BODY.cargoLeaf) + NODE.bounds, ENDLESS)) this.addStray(-root);
  }

  /** Visits every geometry that the path may meet, in no set order. One may be visited twice. */
  along(path: Path, filter: Filter, visit: Visit): void {
    const { engine, strays } = this;
    const { bodies, geometries, nodes } = engine;
    const visitGeometry = (geometry: GeometryRow): void => {
      // A stray may have been removed since it was listed.
      if (geometries.data[geometry + GEOMETRY.id] !== 0 && isSeen(engine, geometry, filter)) visit(geometry);
    };
    const visitItem = (item: number): void => {
      if (item > 0) visitGeometry(item);
      else {
        cargoPath.setLocal(path, loadPose(bodyPose, bodies.data, BODY.position - item));
        walkBVH(nodes, bodies.link(-item, BODY.cargoTree), cargoPath, (geometry) => {
          visitGeometry(geometry);
          cargoPath.reach = path.reach;
        });
      }
    };
    pending.length = 0;
    walkBVH(nodes, engine.world.link(WORLD_ROW, WORLD.treeRoot), path, visitItem);
    if (strays) walkBVH(strays, this.strayRoot, path, visitItem);
  }

  /** The geometries whose bounds may meet an AABB, in id order. */
  within(aabb: AABB, filter: Filter): GeometryRow[] {
    const found = new Set<GeometryRow>();
    this.along(new Path().cover(aabb), filter, (geometry) => found.add(geometry));
    return this.engine.geometries.sorted([...found]);
  }

  private addStray(item: number): void {
    this.strays ??= new Store({ now: 0 }).createTable(NODE_SCHEMA);
    this.strayRoot = insertLeaf(this.strays, this.strayRoot, createLeaf(this.strays, item, bounds));
  }
}
