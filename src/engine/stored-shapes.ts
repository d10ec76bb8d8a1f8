// Shapes in a snapshot. A row holds a primitive whole, and names larger data by its digest.
import { load, Vector } from '../fixed/vector.js';
import { digestOf } from '../state/digest.js';
import type { Table } from '../state/table.js';
import { shapeFromStored } from './shapes/build.js';
import type { Shape } from './shapes/shape.js';
import { GEOMETRY } from './tables.js';

/** The data of every shape that has some, each once, in the order of first use. */
export function shapeDataOf(geometries: Table<'geometries', Shape>): Float64Array[] {
  const byDigest = new Map<string, Float64Array>();
  for (const geometry of geometries.rows()) {
    const { data, digest } = geometries.attachment(geometry);
    if (data) byDigest.set(digest.join(), data);
  }
  return [...byDigest.values()];
}

/** Builds each shape of a snapshot once, however many geometries share it. */
export class StoredShapes {
  private readonly dataByDigest: Map<string, Float64Array>;
  private readonly built = new Map<string, Shape>();

  constructor(shapeData: readonly Float64Array[]) {
    this.dataByDigest = new Map(shapeData.map((data) => [digestOf(data).join(), data]));
  }

  of({ data }: Table, geometry: number): Shape {
    const key = data.subarray(geometry + GEOMETRY.shapeType, geometry + GEOMETRY.shapeDigest + 2).join();
    const digest = data.subarray(geometry + GEOMETRY.shapeDigest, geometry + GEOMETRY.shapeDigest + 2).join();
    const size = load(new Vector(), data, geometry + GEOMETRY.shapeSize);
    const shape =
      this.built.get(key) ?? shapeFromStored(data[geometry + GEOMETRY.shapeType], size, this.dataByDigest.get(digest));
    this.built.set(key, shape);
    return shape;
  }
}
