// Gathers the contacts of many triangles into a few manifolds, one for each normal.
import { UNIT_ONE } from '../../fixed/rounding.js';
import { copy, length, load, subtract, taxicabLength, Vector } from '../../fixed/vector.js';
import { MOST_POINTS } from '../tables.js';
import { Manifold, POINT_WIDTH, SEPARATION } from './manifold.js';

/** The most areas in which one pair can touch. Two convex shapes have one. */
export const MOST_MANIFOLDS = 8;
/** Normals within about half a degree share a manifold. */
const SAME_NORMAL = UNIT_ONE / 96;
/** A group is thinned when it has this many points. */
const CROWD = 64;

const point = new Vector();
const other = new Vector();
const waiting = new Manifold();

export function deepestIndex(manifold: Manifold): number {
  let deepest = 0;
  for (let index = 1; index < manifold.count; index++) {
    if (manifold.separation(index) < manifold.separation(deepest)) deepest = index;
  }
  return deepest;
}

function addPointOf(out: Manifold, source: Manifold, index: number): void {
  out.add(load(point, source.points, index * POINT_WIDTH), source.separation(index));
}

function between(first: Manifold, firstIndex: number, second: Manifold, secondIndex: number): Vector {
  load(other, second.points, secondIndex * POINT_WIDTH);
  return subtract(other, other, load(point, first.points, firstIndex * POINT_WIDTH));
}

/** Whether a point lies on the line between two others, and so holds up nothing that they do not. */
function isBetweenOthers(group: Manifold, index: number, tolerance: number): boolean {
  for (let from = 0; from < group.count; from++) {
    for (let to = from + 1; to < group.count; to++) {
      if (from === index || to === index) continue;
      const detour = length(between(group, from, group, index)) + length(between(group, index, group, to));
      if (detour - length(between(group, from, group, to)) <= tolerance) return true;
    }
  }
  return false;
}

/** Keeps four points. Those that bear weight come first, and the most outlying of the others fill the places left. */
function thin(group: Manifold, slop: number): void {
  const { count, points } = group;
  if (count <= MOST_POINTS) return;
  const bearing = Math.max(group.leastSeparation(), 0) + (slop >> 2);
  group.count = 0;
  waiting.count = 0;
  for (let index = 0; index < count; index++) {
    addPointOf(group.separation(index) <= bearing ? group : waiting, group, index);
  }
  group.reduce(slop >> 2);
  for (let index = group.count - 1; index >= 0; index--) {
    if (!isBetweenOthers(group, index, slop >> 6)) continue;
    points.copyWithin(index * POINT_WIDTH, (index + 1) * POINT_WIDTH, group.count-- * POINT_WIDTH);
  }
  while (group.count < MOST_POINTS) {
    let best = -1;
    let bestRoom = 0;
    for (let index = 0; index < waiting.count; index++) {
      let room = length(between(waiting, index, group, 0));
      for (let kept = 1; kept < group.count; kept++)
        room = Math.min(room, length(between(waiting, index, group, kept)));
      if (room <= bestRoom) continue;
      best = index;
      bestRoom = room;
    }
    if (best < 0) return;
    addPointOf(group, waiting, best);
  }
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
  if (group.count === CROWD) thin(group, slop);
  addPointOf(group, source, index);
}

/** Groups stay in the order of their first triangles. If there are too many, the nearest are kept. */
export class ManifoldGroups {
  count = 0;
  private readonly groups = Array.from({ length: MOST_MANIFOLDS }, () => new Manifold());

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
    if (this.count === MOST_MANIFOLDS && !this.dropFartherThan(separation)) return undefined;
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
    const group = this.groups[index];
    thin(group, slop);
    copy(out.normal, group.normal);
    out.count = 0;
    for (let kept = 0; kept < group.count; kept++) addPointOf(out, group, kept);
  }
}
