// Decides which roots become children of which, from the graph of contacts that have been calm for long enough.

import { hasEnabledJoint } from '../../engine/bodies/joint-links.js';
import type { Engine } from '../../engine/engine.js';
import { isAwake } from '../../engine/solver/sleep.js';
import type { BodyRow, ContactRow } from '../../engine/tables.js';
import { BODY, DYNAMIC, STATIC } from '../../engine/tables.js';
import { FIXED_ONE } from '../../fixed/rounding.js';
import { mergeOptionOf } from '../groups/clusters.js';
import { GroupSize } from '../groups/limits.js';
import { isDriven, speedAgainst, touchesImmovable } from '../groups/supports.js';
import type { MergeState } from '../state.js';
import { MERGE_ANY, MERGE_NEVER } from '../state.js';
import { MIN_SUPPORT_SPEED } from '../tuning.js';
import { type Calm, isCarrierOf } from './candidates.js';

interface Edge {
  readonly contact: ContactRow;
  readonly rootA: BodyRow;
  readonly rootB: BodyRow;
}

export class MergePlan {
  private readonly state: MergeState;
  private readonly calm: Calm;
  private readonly edges: Edge[];
  private readonly neighbors = new Map<number, number[]>();
  /** For each root that will be a child, its parent, or another root of the same group. */
  private readonly parentOf = new Map<number, number>();
  private readonly sizes = new Map<number, GroupSize>();

  constructor(state: MergeState, calm: Calm) {
    const { engine } = state;
    this.state = state;
    this.calm = calm;
    this.edges = calm.contacts.toArray().map((contact) => ({
      contact,
      rootA: engine.rootOf(engine.bodyA(contact)),
      rootB: engine.rootOf(engine.bodyB(contact)),
    }));
    for (const { rootA, rootB } of this.edges) {
      append(this.neighbors, rootA, rootB);
      append(this.neighbors, rootB, rootA);
    }
    this.attachPiles();
    this.dropTornPiles();
    this.joinFreeBodies();
  }

  /** Each parent with the roots that it takes in, all in id order. */
  merges(): [parent: BodyRow, children: BodyRow[]][] {
    const { bodies } = this.state.engine;
    const childrenOf = new Map<number, number[]>();
    for (const child of bodies.sorted([...this.parentOf.keys()])) append(childrenOf, this.finalParent(child), child);
    return [...childrenOf].sort(([first], [second]) => bodies.compare(first, second));
  }

  private isFree(root: BodyRow): boolean {
    return this.state.engine.typeOf(root) === DYNAMIC;
  }

  /** The find of a union-find, with path compression. */
  private finalParent(root: BodyRow): BodyRow {
    let parent = root;
    for (let next = this.parentOf.get(parent); next !== undefined; next = this.parentOf.get(parent)) parent = next;
    if (parent !== root) this.parentOf.set(root, parent);
    return parent;
  }

  private tryAttach(child: BodyRow, parent: BodyRow): boolean {
    const { engine } = this.state;
    if (engine.typeOf(parent) !== STATIC) {
      const size = this.sizes.get(parent) ?? new GroupSize(engine, parent);
      this.sizes.set(parent, size);
      if (!size.tryAdd(this.sizes.get(child) ?? new GroupSize(engine, child))) return false;
    }
    this.parentOf.set(child, parent);
    return true;
  }

  /** A breadth-first search from all static and kinematic bodies at once, so that each body of a pile goes to the nearest. */
  private attachPiles(): void {
    const queue = this.state.engine.bodies.sorted([...this.neighbors.keys()].filter((root) => !this.isFree(root)));
    for (const reached of queue) {
      const immovable = this.finalParent(reached);
      for (const root of this.neighbors.get(reached) ?? []) {
        const isOpen = this.isFree(root) && !this.parentOf.has(root);
        if (isOpen && mayRide(this.state, this.calm, root, immovable) && this.tryAttach(root, immovable))
          queue.push(root);
      }
    }
  }

  /** A pile that touches two supports which move against each other belongs to neither. */
  private dropTornPiles(): void {
    const torn = this.edges.flatMap(({ contact, rootA, rootB }) => {
      const [first, second] = [this.finalParent(rootA), this.finalParent(rootB)];
      const hasTwoSupports = first !== second && !this.isFree(first) && !this.isFree(second);
      return hasTwoSupports && speedAgainst(this.state.engine, contact, first, second) > MIN_SUPPORT_SPEED
        ? [rootA, rootB]
        : [];
    });
    for (const root of torn) {
      if (this.parentOf.delete(root)) for (const neighbor of this.neighbors.get(root) ?? []) torn.push(neighbor);
    }
  }

  private joinFreeBodies(): void {
    for (const { rootA, rootB } of this.edges) {
      const [first, second] = [this.finalParent(rootA), this.finalParent(rootB)];
      if (
        first === second ||
        !this.isFree(first) ||
        !this.isFree(second) ||
        !mayJoin(this.state, this.calm, first, second)
      )
        continue;
      if (parentAmong(this.state.engine, first, second) === first) this.tryAttach(second, first);
      else this.tryAttach(first, second);
    }
  }
}

function append(lists: Map<number, number[]>, key: number, item: number): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/** Whether a dynamic root may become a child of a static or kinematic one. */
function mayRide(state: MergeState, calm: Calm, root: BodyRow, immovable: BodyRow): boolean {
  const { engine } = state;
  const { bodies } = engine;
  if (!calm.isStill(engine, root) || isDriven(engine, root)) return false;
  const strictest = Math.max(bodies.link(immovable, BODY.merge), mergeOptionOf(state, root));
  if (engine.typeOf(immovable) === STATIC) return strictest !== MERGE_NEVER;
  return (
    strictest === MERGE_ANY &&
    bodies.get(root, BODY.locks) === 0 &&
    bodies.get(root, BODY.totalGravityScale) === FIXED_ONE
  );
}

/** Of two dynamic roots, the one that would be the parent: that with a joint, or the heavier, or the older. */
function parentAmong(engine: Engine, first: BodyRow, second: BodyRow): BodyRow {
  const { bodies } = engine;
  if (hasEnabledJoint(engine, first)) return first;
  if (hasEnabledJoint(engine, second)) return second;
  const difference = bodies.get(first, BODY.totalMass) - bodies.get(second, BODY.totalMass);
  return (difference === 0 ? bodies.compare(first, second) < 0 : difference > 0) ? first : second;
}

/** Whether two dynamic roots may become one. */
function mayJoin(state: MergeState, calm: Calm, first: BodyRow, second: BodyRow): boolean {
  const { engine } = state;
  const { bodies } = engine;
  const parent = parentAmong(engine, first, second);
  const child = parent === first ? second : first;
  const isCarrier = isCarrierOf(bodies.data, parent, child);
  return (
    (calm.isRigid(engine, child) || (isCarrier && calm.isStill(engine, child))) &&
    !isDriven(engine, child) &&
    isAwake(engine, parent) &&
    // Clumps within a pile that stirs would save next to nothing.
    (isCarrier || isDriven(engine, parent) || calm.isInRigidPile(engine, child)) &&
    bodies.get(first, BODY.locks) === bodies.get(second, BODY.locks) &&
    bodies.get(first, BODY.totalGravityScale) === bodies.get(second, BODY.totalGravityScale) &&
    mergeOptionOf(state, first) === MERGE_ANY &&
    mergeOptionOf(state, second) === MERGE_ANY &&
    // Once rigid, nothing would tell how the ground and the parent's drive share the child's load.
    !(isDriven(engine, parent) && touchesImmovable(engine, child))
  );
}

function mayMerge(state: MergeState, calm: Calm, rootA: BodyRow, rootB: BodyRow): boolean {
  if (state.engine.typeOf(rootA) !== DYNAMIC) return mayRide(state, calm, rootB, rootA);
  if (state.engine.typeOf(rootB) !== DYNAMIC) return mayRide(state, calm, rootA, rootB);
  return mayJoin(state, calm, rootA, rootB);
}

/** A quick test, which spares most steps the planning and its garbage. */
export function mayMergeAny(state: MergeState, calm: Calm): boolean {
  const { engine } = state;
  for (let index = 0; index < calm.contacts.length; index++) {
    const rootA = engine.rootOf(engine.bodyA(calm.contacts.items[index]));
    const rootB = engine.rootOf(engine.bodyB(calm.contacts.items[index]));
    if (mayMerge(state, calm, rootA, rootB)) return true;
  }
  return false;
}
