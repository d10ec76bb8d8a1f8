// Decides which roots become children of which, from the contacts that have been calm for long enough.

import { DYNAMIC, STATIC } from '../../engine/tables.js';
import { Bulk } from '../groups/limits.js';
import { moveAgainstEachOther } from '../groups/supports.js';
import type { MergeState } from '../state.js';
import type { Calm } from './calm.js';
import { leaderOf, mayJoin, mayRide } from './merge-rules.js';

interface Edge {
  readonly contact: number;
  readonly rootA: number;
  readonly rootB: number;
}

export class MergePlan {
  private readonly state: MergeState;
  private readonly calm: Calm;
  private readonly edges: Edge[];
  private readonly neighbors = new Map<number, number[]>();
  /** For each root that will be a child, its parent, or another root of the same group. */
  private readonly parentOf = new Map<number, number>();
  private readonly bulks = new Map<number, Bulk>();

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
    this.anchorPiles();
    this.dropTornPiles();
    this.joinFreeBodies();
  }

  /** Each parent with the roots that it takes in, all in id order. */
  merges(): [parent: number, children: number[]][] {
    const { bodies } = this.state.engine;
    const childrenOf = new Map<number, number[]>();
    for (const child of bodies.sorted([...this.parentOf.keys()])) append(childrenOf, this.finalParent(child), child);
    return [...childrenOf].sort(([first], [second]) => bodies.compare(first, second));
  }

  private isFree(root: number): boolean {
    return this.state.engine.typeOf(root) === DYNAMIC;
  }

  private finalParent(root: number): number {
    let parent = root;
    for (let next = this.parentOf.get(parent); next !== undefined; next = this.parentOf.get(parent)) parent = next;
    if (parent !== root) this.parentOf.set(root, parent);
    return parent;
  }

  private tryAttach(child: number, parent: number): boolean {
    const { engine } = this.state;
    if (engine.typeOf(parent) !== STATIC) {
      const bulk = this.bulks.get(parent) ?? new Bulk(engine, parent);
      this.bulks.set(parent, bulk);
      if (!bulk.tryAdd(this.bulks.get(child) ?? new Bulk(engine, child))) return false;
    }
    this.parentOf.set(child, parent);
    return true;
  }

  /** Spreads outward from the static and kinematic bodies, so that each body of a pile goes to the nearest. */
  private anchorPiles(): void {
    const queue = this.state.engine.bodies.sorted([...this.neighbors.keys()].filter((root) => !this.isFree(root)));
    for (const reached of queue) {
      const anchor = this.finalParent(reached);
      for (const root of this.neighbors.get(reached) ?? []) {
        const isOpen = this.isFree(root) && !this.parentOf.has(root);
        if (isOpen && mayRide(this.state, this.calm, root, anchor) && this.tryAttach(root, anchor)) queue.push(root);
      }
    }
  }

  /** A pile that touches two supports which move against each other belongs to neither. */
  private dropTornPiles(): void {
    const torn = this.edges.flatMap(({ contact, rootA, rootB }) => {
      const [first, second] = [this.finalParent(rootA), this.finalParent(rootB)];
      const hasTwoSupports = first !== second && !this.isFree(first) && !this.isFree(second);
      return hasTwoSupports && moveAgainstEachOther(this.state.engine, contact, first, second) ? [rootA, rootB] : [];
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
      if (leaderOf(this.state.engine, first, second) === first) this.tryAttach(second, first);
      else this.tryAttach(first, second);
    }
  }
}

function append(lists: Map<number, number[]>, key: number, item: number): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}
