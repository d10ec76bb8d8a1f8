// One triangle as a body meets it: its plane, and what lies beyond each edge.
import { shift } from '../../../fixed/rounding.js';
import {
  add,
  crossShort,
  dotUnit,
  largestComponent,
  load,
  normalize,
  scaleByRatio,
  subtract,
  taxicabLength,
  Vector,
} from '../../../fixed/vector.js';
import { multiplyDivide } from '../../../fixed/wide.js';
import { crossDirection } from '../../shapes/polytope.js';
import type { Surface } from '../../shapes/surface.js';
import { Polygon } from '../manifold/polygon.js';
import type { SurfaceFrame } from './surface-frame.js';

/** 64 m. Over a longer triangle, the last digit of the normal would move the plane by more than 0.01 mm. */
const LONG = 0x400_0000;
/** 0.12 mm. Rounding leaves a narrower triangle no true normal, and nothing can fall through its place. */
const SLIVER = 128;
/** An edge is flat if it folds by less than 1 in this many. */
const FLATNESS = 512;

const side = new Vector();
const otherSide = new Vector();
const corner = new Vector();
const polygon = new Polygon();

/** The part of a triangle within a cube, from the cube's centre. */
export function clipToCube(surface: Surface, triangle: number, center: Vector, half: number): Polygon {
  polygon.count = 0;
  for (let index = 0; index < 3; index++) {
    polygon.add(subtract(corner, surface.loadCorner(corner, triangle, index), center));
  }
  for (let axis = 0; axis < 3; axis++) {
    polygon.clipOnAxis(axis, 1, half);
    polygon.clipOnAxis(axis, -1, half);
  }
  return polygon;
}

/** m. A path that comes down this near under a triangle's plane, before its edge, still counts as meeting it. */
const TOUCH_HEIGHT = 256;

/** From one corner to the next. */
export class NearEdge {
  /** From the body's centre. */
  readonly start = new Vector();
  readonly direction = new Vector();
  /** In the triangle's plane. */
  readonly outward = new Vector();
  /** position · outward ≤ limit inside. */
  limit = 0;
  /** How far past the edge the triangle's plane still holds. */
  overhang = 0;
  /** The edge is convex or open, so it can be touched. Flat and concave ones cannot. */
  isActive = false;

  /** An active edge that is open, or folds by more than 27°. */
  isSharp = false;
  /** How far the neighbour's far corner lies beyond the edge, and above the plane. */
  across = 0;
  rise = 0;
}

export class NearTriangle {
  index = 0;
  readonly edges = [new NearEdge(), new NearEdge(), new NearEdge()];
  readonly normal = new Vector();
  /** position · normal = level in the plane. */
  level = 0;
  /** How far the rounding of a direction can move a line of this triangle. */
  roundingError = 0;

  /** Sets the corners and the plane. */
  load({ surface, origin }: SurfaceFrame, index: number): void {
    const { edges } = this;
    this.index = index;
    for (let at = 0; at < 3; at++) subtract(edges[at].start, surface.loadCorner(corner, index, at), origin);
    subtract(side, edges[1].start, edges[0].start);
    subtract(otherSide, edges[2].start, edges[0].start);
    crossDirection(this.normal, side, otherSide);
    this.level = dotUnit(edges[0].start, this.normal);
    this.roundingError = shift(Math.max(largestComponent(side), largestComponent(otherSide)), 1 / 0x20_0000);
  }

  /** Measures a long triangle's plane again where it passes the body. Gives false if it comes nowhere near. */
  refineLevel({ surface, origin, body, margin }: SurfaceFrame): boolean {
    if (this.roundingError < LONG / 0x20_0000) return true;
    const { corners, count } = clipToCube(surface, this.index, origin, body.outerRadius + margin);
    if (count > 0) this.level = dotUnit(load(corner, corners, 0), this.normal);
    return count > 0;
  }

  /** Whether the body belongs to the front when it has risen by `rise`. One that is pressed in a little still does. */
  faces({ centroid, body }: SurfaceFrame, rise: number): boolean {
    return 4 * (dotUnit(centroid, this.normal) + rise - this.level) >= -body.thickness;
  }

  /** Sets the edges' lines. Gives false for a sliver. */
  setEdges(): boolean {
    const { edges, normal } = this;
    for (let at = 0; at < 3; at++) {
      const edge = edges[at];
      normalize(edge.direction, subtract(side, edges[(at + 1) % 3].start, edge.start));
      crossShort(edge.outward, edge.direction, normal);
      edge.limit = dotUnit(edge.start, edge.outward);
      const width = edge.limit - dotUnit(edges[(at + 2) % 3].start, edge.outward);
      if (width < SLIVER && 16 * width < largestComponent(side)) return false;
    }
    return true;
  }

  /** Sets what each edge knows of its neighbour. */
  classifyEdges({ surface, origin, body, slop }: SurfaceFrame): void {
    for (let at = 0; at < 3; at++) {
      const edge = this.edges[at];
      edge.isActive = edge.isSharp = true;
      if (surface.loadOppositeVertex(corner, this.index, at)) {
        subtract(corner, subtract(corner, corner, origin), edge.start);
        const across = dotUnit(corner, edge.outward);
        const rise = dotUnit(corner, this.normal);
        edge.across = across;
        edge.rise = rise;
        edge.isActive = rise < SLIVER && (across < SLIVER || (rise + 2) * FLATNESS < -across);
        edge.isSharp = edge.isActive && (across < SLIVER || -2 * rise > across);
      }
      // A round shape that is just past an active edge has so nearly the face's normal that it is left to the face.
      const reach = !edge.isActive ? 2 * body.outerRadius : body.rollingRadius > 0 ? body.rollingRadius + 2 * slop : 0;
      edge.overhang = this.roundingError + 4 + shift(reach, 2 / FLATNESS);
    }
  }

  /** Whether a point lies over the triangle. */
  holds(position: Vector): boolean {
    const { edges } = this;
    for (let at = 0; at < 3; at++)
      if (dotUnit(position, edges[at].outward) > edges[at].limit + edges[at].overhang) return false;
    return true;
  }

  /** Whether a point that lies beside the triangle, and this far above its plane, comes down on it within `travel`. */
  isReachedBy(position: Vector, height: number, travel: Vector): boolean {
    const closing = -dotUnit(travel, this.normal);
    if (height < 0 || closing <= height) return false;
    add(corner, position, scaleByRatio(side, travel, height, closing));
    const slack = multiplyDivide(TOUCH_HEIGHT, taxicabLength(travel), closing);
    for (let at = 0; at < 3; at++) {
      const { outward, limit, overhang } = this.edges[at];
      if (dotUnit(corner, outward) > limit + overhang + slack) return false;
    }
    return true;
  }
}
