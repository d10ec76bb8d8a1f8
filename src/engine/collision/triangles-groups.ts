// Gathers the contacts of many triangles into a few manifolds, one for each normal.
import { UNIT_ONE } from '../../fixed/rounding.js';
import { copy, load, subtract, taxicabLength, Vector } from '../../fixed/vector.js';
import { Manifold, POINT_WIDTH, SEPARATION } from './manifold/manifold.js';

/** The most areas in which one pair can touch. Two convex shapes have one. */
export const MAX_MANIFOLDS = 8;
/** Normals within about half a degree share a manifold. */
const SAME_NORMAL = UNIT_ONE / 96;
/** A group is reduced when it has this many points. */
const CROWD = 64;

const point = new Vector();
const other = new Vector();

function between(first: Manifold, firstIndex: number, second: Manifold, secondIndex: number): Vector {
  load(other, second.points, secondIndex * POINT_WIDTH);
  return subtract(other, other, load(point, first.points, firstIndex * POINT_WIDTH));
}

/** Adds a point, unless the group has one at nearly that place: then it keeps the deeper. */
function mergePoint(group: Manifold, source: Manifold, index: number, slop: number): void {
  for (let known = 0; known < group.count; known++) {
    if (taxicabLength(between(source, index, group, known)) > slop) continue;
    if (source.separation(index) >= group.separation(known) - 2) return;
    for (let at = 0; at <= SEPARATION; at++) {
      group.points[known * POINT_WIDTH + at] = source.points[index * POINT_WIDTH + at];
    }
    return;
  }
  if (group.count === CROWD) group.reduce(slop);
  group.add(load(point, source.points, index * POINT_WIDTH), source.separation(index));
}

/** Groups stay in the order of their first triangles. If there are too many, the nearest are kept. */
export class ManifoldGroups {
  count = 0;
  private readonly groups = Array.from({ length: MAX_MANIFOLDS }, () => new Manifold());

  add(source: Manifold, slop: number): void {
    if (source.count === 0) return;
    const group = this.groupFor(source, slop);
    for (let index = 0; group && index < source.count; index++) mergePoint(group, source, index, slop);
  }

  private groupFor(source: Manifold, slop: number): Manifold | undefined {
    const { groups } = this;
    const separation = source.leastSeparation();
    for (let index = 0; index < this.count; index++) {
      const group = groups[index];
      if (taxicabLength(subtract(point, group.normal, source.normal)) > SAME_NORMAL) continue;
      if (separation < group.leastSeparation() - (slop >> 6)) copy(group.normal, source.normal);
      return group;
    }
    if (this.count === MAX_MANIFOLDS && !this.dropFartherThan(separation)) return undefined;
    const group = groups[this.count++];
    group.count = 0;
    copy(group.normal, source.normal);
    return group;
  }

  private dropFartherThan(separation: number): boolean {
    const { groups } = this;
    let farthest = 0;
    for (let index = 1; index < this.count; index++) {
      if (groups[index].leastSeparation() >= groups[farthest].leastSeparation()) farthest = index;
    }
    const dropped = groups[farthest];
    if (dropped.leastSeparation() <= separation) return false;
    for (let index = farthest + 1; index < this.count; index++) groups[index - 1] = groups[index];
    groups[--this.count] = dropped;
    return true;
  }

  /** Copies one group, with at most four points. */
  copyTo(out: Manifold, index: number, slop: number): void {
    this.groups[index].reduce(slop);
    out.copy(this.groups[index]);
  }
}
