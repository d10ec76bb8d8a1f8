// Height fields. The stored data is rows, columns and the cell size, then the heights row by row.
import { set, Vector, vector } from '../../../fixed/vector.js';
import type { IntList } from '../../../state/arrays.js';
import type { AABB } from '../aabb.js';
import type { DataDefinition } from '../definition.js';
import { areCoordinates, surfaceParts } from '../definition.js';
import type { Surface } from '../surface.js';

export const HEIGHTS_START = 3;
/** Rows × columns: 2,049 each way. */
export const MAX_HEIGHTS = 2049 * 2049;
/** Each run of 2^4 cells along a row keeps the range of its heights. */
const RUN_BITS = 4;

// A cell's first triangle, as steps from the cell's first point; then the far corners of its three neighbours. The
// second triangle is the same, turned half a circle about the middle of the cell.
const ROW_STEPS = Int32Array.of(0, 1, 0, 1, 1, -1);
const COLUMN_STEPS = Int32Array.of(0, 0, 1, -1, 1, 1);

export const heightField: DataDefinition = {
  sizeField: 'cellSize or heights',

  normalize(data) {
    const [rows, columns, cellSize] = data;
    const count = data.length - HEIGHTS_START;
    const isGrid = rows >= 2 && columns >= 2 && rows * columns === count && count <= MAX_HEIGHTS;
    return isGrid && cellSize > 0 && areCoordinates(data) ? data : undefined;
  },

  measure(data) {
    const surface = new HeightField(data);
    return surfaceParts(surface, surface.center, surface.halfExtents);
  },
};

/** Cell number `row × (columns − 1) + column` has the triangles numbered twice that, and one more. */
export class HeightField implements Surface {
  readonly center = new Vector();
  readonly halfExtents: Vector;
  private readonly data: Float64Array;
  private readonly rows: number;
  private readonly columns: number;
  private readonly cellSize: number;
  private readonly runsInRow: number;
  /** The least and the greatest height of each run. */
  private readonly ranges: Float64Array;

  constructor(data: Float64Array) {
    const [rows, columns] = [data[0] | 0, data[1] | 0];
    this.data = data;
    this.rows = rows;
    this.columns = columns;
    this.cellSize = data[2];
    this.runsInRow = ((columns - 2) >> RUN_BITS) + 1;
    this.ranges = new Float64Array(2 * (rows - 1) * this.runsInRow);
    let [lowest, highest] = [data[HEIGHTS_START], data[HEIGHTS_START]];
    for (let at = 0, row = 0; row < rows - 1; row++) {
      for (let first = 0; first < columns - 1; first += 1 << RUN_BITS, at += 2) {
        this.measureRun(at, HEIGHTS_START + row * columns + first, Math.min(1 << RUN_BITS, columns - 1 - first));
        lowest = Math.min(lowest, this.ranges[at]);
        highest = Math.max(highest, this.ranges[at + 1]);
      }
    }
    const halfOf = (span: number): number => Math.ceil(span / 2);
    this.halfExtents = vector(halfOf((columns - 1) * data[2]), halfOf(highest - lowest), halfOf((rows - 1) * data[2]));
    this.center.y = lowest + this.halfExtents.y;
  }

  private measureRun(at: number, start: number, cellCount: number): void {
    const { data, ranges, columns } = this;
    ranges.fill(data[start], at, at + 2);
    for (let point = start; point <= start + cellCount; point++) {
      ranges[at] = Math.min(ranges[at], data[point], data[point + columns]);
      ranges[at + 1] = Math.max(ranges[at + 1], data[point], data[point + columns]);
    }
  }

  find(out: IntList, { min, max }: AABB): void {
    const { data, ranges, columns, cellSize, halfExtents } = this;
    const firstRow = Math.max(0, Math.ceil((min.z + halfExtents.z) / cellSize) - 1);
    const lastRow = Math.min(this.rows - 2, Math.floor((max.z + halfExtents.z) / cellSize));
    const firstColumn = Math.max(0, Math.ceil((min.x + halfExtents.x) / cellSize) - 1);
    const lastColumn = Math.min(columns - 2, Math.floor((max.x + halfExtents.x) / cellSize));
    if (firstRow > lastRow || firstColumn > lastColumn) return;
    const bottom = min.y + this.center.y;
    const top = max.y + this.center.y;
    for (let row = firstRow | 0; row <= lastRow; row++) {
      for (let column = firstColumn | 0; column <= lastColumn; column++) {
        const run = 2 * (row * this.runsInRow + (column >> RUN_BITS));
        if (ranges[run] > top || ranges[run + 1] < bottom) {
          column |= (1 << RUN_BITS) - 1;
          continue;
        }
        const at = HEIGHTS_START + row * columns + column;
        const low = Math.min(data[at + 1], data[at + columns]);
        const high = Math.max(data[at + 1], data[at + columns]);
        for (let half = 0; half < 2; half++) {
          const own = data[at + half * (columns + 1)];
          if (Math.min(low, own) > top || Math.max(high, own) < bottom) continue;
          out.push(2 * (row * (columns - 1) + column) + half);
        }
      }
    }
  }

  loadCorner(out: Vector, triangle: number, corner: number): Vector {
    this.loadPoint(out, triangle, corner);
    return out;
  }

  loadOppositeVertex(out: Vector, triangle: number, edge: number): boolean {
    return this.loadPoint(out, triangle, 3 + edge);
  }

  private loadPoint(out: Vector, triangle: number, step: number): boolean {
    const { columns, cellSize, halfExtents } = this;
    const cell = triangle >> 1;
    const cellRow = (cell / (columns - 1)) | 0;
    const half = triangle & 1;
    const row = cellRow + half + (1 - 2 * half) * ROW_STEPS[step];
    const column = cell - cellRow * (columns - 1) + half + (1 - 2 * half) * COLUMN_STEPS[step];
    if (row < 0 || row >= this.rows || column < 0 || column >= columns) return false;
    const height = this.data[HEIGHTS_START + row * columns + column];
    set(out, column * cellSize - halfExtents.x, height - this.center.y, row * cellSize - halfExtents.z);
    return true;
  }
}
