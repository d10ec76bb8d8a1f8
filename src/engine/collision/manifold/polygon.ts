import { store, type Vector, ZERO } from '../../../fixed/vector.js';
import { multiplyDivide, sumUnitProducts } from '../../../fixed/wide.js';

/** Room for a face of 64 corners cut by 64 planes. */
const CAPACITY = 160;

const heights = new Float64Array(CAPACITY);

/** A convex polygon, or a segment, or a point, that can be clipped by planes (Sutherland and Hodgman, 1974). */
export class Polygon {
  corners = new Float64Array(3 * CAPACITY);
  count = 0;
  private spare = new Float64Array(3 * CAPACITY);

  add(position: Vector): void {
    store(this.corners, 3 * this.count++, position);
  }

  /** Keeps the part where (position − origin) · normal ≤ limit. */
  clip(normal: Vector, limit: number, origin: Vector = ZERO): void {
    const { corners } = this;
    let isCut = false;
    for (let index = 0; index < this.count; index++) {
      const x = corners[3 * index] - origin.x;
      const y = corners[3 * index + 1] - origin.y;
      const z = corners[3 * index + 2] - origin.z;
      heights[index] = sumUnitProducts(x, y, z, normal.x, normal.y, normal.z) - limit;
      isCut ||= heights[index] > 0;
    }
    if (isCut) this.cutByHeights();
  }

  /** Keeps the part where sign × the coordinate on `axis` ≤ limit. */
  clipOnAxis(axis: number, sign: number, limit: number): void {
    let isCut = false;
    for (let index = 0; index < this.count; index++) {
      heights[index] = sign * this.corners[3 * index + axis] - limit;
      isCut ||= heights[index] > 0;
    }
    if (isCut) this.cutByHeights();
  }

  private cutByHeights(): void {
    const { corners, spare, count } = this;
    let end = 0;
    for (let index = 0, previous = count - 1; index < count && end < 3 * (CAPACITY - 1); previous = index++) {
      const height = heights[index];
      const previousHeight = heights[previous];
      // A segment has one edge, not two.
      if (((height > 0 && previousHeight < 0) || (height < 0 && previousHeight > 0)) && (count > 2 || index === 1)) {
        for (let axis = 0; axis < 3; axis++) {
          const start = corners[3 * previous + axis];
          spare[end++] =
            start + multiplyDivide(corners[3 * index + axis] - start, previousHeight, previousHeight - height);
        }
      }
      for (let axis = 0; axis < 3 && height <= 0; axis++) spare[end++] = corners[3 * index + axis];
    }
    this.corners = spare;
    this.spare = corners;
    this.count = (end / 3) | 0;
  }
}
