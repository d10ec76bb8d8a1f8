// Keeps each geometry's padded AABB in a BVH: the world's, or that of the moving parent that carries it.
// A parent's cargo is one leaf in the world's BVH.
import { loadPose, Pose } from '../../../fixed/pose.js';
import { divideBy, largestComponent, load, set, taxicabLength, Vector } from '../../../fixed/vector.js';
import type { IntList } from '../../../state/arrays.js';
import { isCarried, loadTwist, TO_VELOCITY, Twist } from '../../bodies/motion.js';
import { angularSpeedOf, fallOf, place, placeAgain, shapePoseIn, swingOf } from '../../bodies/placement.js';
import { MAX_PADDING, MAX_SLOP, SPECULATIVE_SLOPS, WORLD_LIMIT } from '../../constants.js';
import type { Engine } from '../../engine.js';
import { AABB } from '../../shapes/aabb.js';
import type { BodyRow, GeometryRow, NodeRow } from '../../tables.js';
import { BODY, GEOMETRY, NODE, STATIC, WORLD, WORLD_ROW } from '../../tables.js';
import { createLeaf, insertLeaf, moveLeaf, removeLeaf } from './bvh.js';

const bounds = new AABB();
const travel = new Vector();
const childPose = new Pose();
const shapePose = new Pose();

function addToBVH(engine: Engine, carrier: BodyRow, item: number, aabb: AABB): NodeRow {
  const { nodes, bodies, world } = engine;
  const leaf = createLeaf(nodes, item, aabb);
  if (carrier !== 0) bodies.set(carrier, BODY.cargoTree, insertLeaf(nodes, bodies.link(carrier, BODY.cargoTree), leaf));
  else world.set(WORLD_ROW, WORLD.treeRoot, insertLeaf(nodes, world.link(WORLD_ROW, WORLD.treeRoot), leaf));
  return leaf;
}

function removeFromBVH(engine: Engine, carrier: BodyRow, leaf: NodeRow): void {
  if (leaf === 0) return;
  const root = removeLeaf(engine.nodes, leaf);
  if (carrier !== 0) engine.bodies.set(carrier, BODY.cargoTree, root);
  else engine.world.set(WORLD_ROW, WORLD.treeRoot, root);
}

export function removeProxy(engine: Engine, geometry: GeometryRow): void {
  const { geometries } = engine;
  removeFromBVH(engine, geometries.link(geometry, GEOMETRY.carrier), geometries.link(geometry, GEOMETRY.leaf));
  geometries.set(geometry, GEOMETRY.leaf, 0);
  geometries.set(geometry, GEOMETRY.carrier, 0);
}

/** Enters a geometry in the right BVH, with the bounds that its row holds. */
export function insertProxy(engine: Engine, geometry: GeometryRow): void {
  const { geometries } = engine;
  const body = engine.bodyOf(geometry);
  const carrier = isCarried(engine, body) ? engine.rootOf(body) : 0;
  bounds.load(geometries.data, geometry + GEOMETRY.bounds);
  geometries.set(geometry, GEOMETRY.leaf, addToBVH(engine, carrier, geometry, bounds));
  geometries.set(geometry, GEOMETRY.carrier, carrier);
}

/** A placed geometry's bounds reach this many ticks ahead of its swept AABB; one, if it is fast for its size. */
const TICKS_AHEAD = 5;

/** Loads the swept AABB and the travel of a placed geometry, and returns the padding for them. */
function loadSweptBounds(data: Float64Array, geometry: GeometryRow): number {
  const outerRadius = data[geometry + GEOMETRY.outerRadius];
  const motion = taxicabLength(load(travel, data, geometry + GEOMETRY.travel)) + data[geometry + GEOMETRY.swing];
  bounds.load(data, geometry + GEOMETRY.sweptBounds);
  return Math.min(MAX_PADDING, Math.ceil(outerRadius / 4), Math.ceil(outerRadius / 64) + 2 * motion);
}

function padBounds(data: Float64Array, geometry: GeometryRow, padding: number): void {
  const ticks = largestComponent(travel) <= data[geometry + GEOMETRY.outerRadius] ? TICKS_AHEAD : 1;
  bounds.sweep(set(travel, ticks * travel.x, ticks * travel.y, ticks * travel.z)).grow(padding);
}

/** Works out a geometry's bounds afresh, after a jump or a change of parent. */
export function resetProxy(engine: Engine, geometry: GeometryRow): void {
  const { geometries } = engine;
  const body = engine.bodyOf(geometry);
  removeProxy(engine, geometry);
  if (engine.isDisabled(body)) {
    engine.movedGeometries.delete(geometry);
    return;
  }
  if (isCarried(engine, body)) {
    loadPose(childPose, engine.bodies.data, body + BODY.localPosition);
    bounds.setAroundShape(geometries.attachment(geometry), shapePoseIn(shapePose, engine, geometry, childPose));
    engine.movedGeometries.delete(geometry);
    geometries.data[geometry + GEOMETRY.placedAt] = 0;
  } else {
    placeAgain(engine, geometry);
    const padding = loadSweptBounds(geometries.data, geometry);
    if (engine.typeOf(engine.rootOf(body)) !== STATIC) padBounds(geometries.data, geometry, padding);
    engine.movedGeometries.add(geometry);
  }
  bounds.store(geometries.edit(geometry), geometry + GEOMETRY.bounds);
  insertProxy(engine, geometry);
}

/** Gives `bounds` to a root's own geometry. */
function moveProxy(engine: Engine, geometry: GeometryRow): void {
  const { geometries } = engine;
  bounds.store(geometries.edit(geometry), geometry + GEOMETRY.bounds);
  if (moveLeaf(engine.nodes, geometries.link(geometry, GEOMETRY.leaf), bounds)) return;
  removeProxy(engine, geometry);
  insertProxy(engine, geometry);
}

/** A new body that can move gets its bounds in its first step, where that costs far less. Until then they are zeros. One that is disabled waits until it is enabled. */
export function awaitsBounds(engine: Engine, geometry: GeometryRow): boolean {
  const { data } = engine.geometries;
  const hasNoWidth = data[geometry + GEOMETRY.bounds] === data[geometry + GEOMETRY.bounds + 3];
  const body = engine.bodyOf(geometry);
  return (hasNoWidth && engine.awakeBodies.has(body)) || engine.isDisabled(body);
}

/** Makes the bounds of a root's own geometry take in a path that was not predicted. The next step fits them again. */
export function widenProxy(engine: Engine, geometry: GeometryRow, path: AABB): void {
  const { data } = engine.geometries;
  if (path.fitsIn(data, geometry + GEOMETRY.bounds, 4 * WORLD_LIMIT)) return;
  bounds.load(data, geometry + GEOMETRY.bounds).include(path);
  moveProxy(engine, geometry);
  // They now take in more than the path and the old bounds did.
  engine.movedGeometries.add(geometry);
}

export function resetProxies(engine: Engine, body: BodyRow): void {
  const list = engine.geometriesOfBody;
  for (let geometry = list.first(body); geometry !== 0; geometry = list.next(geometry)) resetProxy(engine, geometry);
}

/** Moves the bounds of those of a root's own geometries that are about to leave them, or have slowed down in them, and lists them. */
export function followProxies(moved: IntList<GeometryRow>, engine: Engine, root: BodyRow): void {
  const list = engine.geometriesOfBody;
  for (let geometry = list.first(root); geometry !== 0; geometry = list.next(geometry)) {
    if (engine.geometries.data[geometry + GEOMETRY.leaf] === 0) resetProxy(engine, geometry);
    place(engine, geometry);
    const data = engine.geometries.data;
    const padding = loadSweptBounds(data, geometry);
    if (bounds.fitsIn(data, geometry + GEOMETRY.bounds, 3 * padding + (TICKS_AHEAD + 1) * taxicabLength(travel)))
      continue;
    padBounds(data, geometry, padding);
    moveProxy(engine, geometry);
    moved.push(geometry);
  }
}

const twist = new Twist();

/** A root's cargo in the coming tick. */
export class CargoSweep {
  readonly pose = new Pose();
  readonly travel = new Vector();
  /** In the root's frame. */
  readonly localBounds = new AABB();
  /** All that it may reach, in the world. */
  readonly bounds = new AABB();
  /** How far it may stray from its travel, with the margin for contacts. */
  margin = 0;

  set(engine: Engine, root: BodyRow): this {
    const { data } = engine.bodies;
    loadPose(this.pose, data, root + BODY.position);
    loadTwist(twist, data, root + BODY.velocity);
    divideBy(this.travel, twist.linear, engine.tickRate * TO_VELOCITY);
    this.margin =
      swingOf(angularSpeedOf(twist.angular), data[root + BODY.reach], engine.tickRate) +
      fallOf(engine, root) +
      CARGO_MARGIN;
    this.localBounds.load(engine.nodes.data, engine.bodies.link(root, BODY.cargoTree) + NODE.bounds);
    this.bounds.setAroundAABB(this.localBounds, this.pose).sweep(this.travel).grow(this.margin);
    return this;
  }
}

const CARGO_MARGIN = (SPECULATIVE_SLOPS / 2) * MAX_SLOP;
const sweep = new CargoSweep();

/** Keeps a root's one leaf in the world's BVH around its cargo. */
export function followCargo(engine: Engine, root: BodyRow): void {
  const { bodies, nodes } = engine;
  const leaf = bodies.link(root, BODY.cargoLeaf);
  const hasCargo = bodies.link(root, BODY.cargoTree) !== 0;
  if (hasCargo) sweep.set(engine, root);
  const slack = 3 * (MAX_PADDING + taxicabLength(sweep.travel));
  if (leaf === 0 ? !hasCargo : hasCargo && sweep.bounds.fitsIn(nodes.data, leaf + NODE.bounds, slack)) return;
  removeFromBVH(engine, 0, leaf);
  const padded = sweep.bounds.sweep(sweep.travel).grow(MAX_PADDING);
  bodies.set(root, BODY.cargoLeaf, hasCargo ? addToBVH(engine, 0, -root, padded) : 0);
}
