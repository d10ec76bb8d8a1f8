// The triangles that draw a shape.
import {
  BoxGeometry,
  BufferGeometry,
  CapsuleGeometry,
  CylinderGeometry,
  Float32BufferAttribute,
  PlaneGeometry,
  SphereGeometry,
  Vector3,
} from 'three';
import { ConvexGeometry } from 'three/addons/geometries/ConvexGeometry.js';
import type { ShapeOptions, Vec3 } from '../index.js';

const SEGMENTS = 24;

/** Shapes with one key share their triangles. The library gives one object for equal hulls, meshes or height fields. */
export function keyOf(shape: ShapeOptions): unknown {
  if (shape.type === 'capsule') return `capsule ${shape.halfHeight / shape.radius}`;
  return shape.type === 'sphere' || shape.type === 'box' || shape.type === 'cylinder' ? shape.type : shape;
}

/** What takes those triangles to the shape's size. */
export function scaleOf(shape: ShapeOptions): Vector3 {
  if (shape.type === 'box') return new Vector3().copy(shape.halfExtents as Vec3);
  if (shape.type === 'cylinder') return new Vector3(shape.radius, shape.halfHeight, shape.radius);
  return new Vector3().setScalar('radius' in shape ? shape.radius : 1);
}

export function triangulate(shape: ShapeOptions): BufferGeometry {
  switch (shape.type) {
    case 'sphere':
      return new SphereGeometry(1, SEGMENTS, SEGMENTS / 2);
    case 'box':
      return new BoxGeometry(2, 2, 2);
    case 'cylinder':
      return new CylinderGeometry(1, 1, 2, SEGMENTS);
    case 'capsule':
      return new CapsuleGeometry(1, (2 * shape.halfHeight) / shape.radius, SEGMENTS / 4, SEGMENTS);
    case 'hull': {
      const corner = (_: unknown, index: number): Vector3 => new Vector3().fromArray(shape.points, 3 * index);
      return new ConvexGeometry(Array.from({ length: shape.points.length / 3 }, corner));
    }
    case 'mesh': {
      const joined = new BufferGeometry().setIndex(Array.from(shape.indices));
      joined.setAttribute('position', new Float32BufferAttribute(Float32Array.from(shape.vertices), 3));
      // Each triangle gets vertices of its own, so that edges stay sharp.
      return withNormals(joined.toNonIndexed());
    }
    case 'heightfield': {
      const { rows, columns, cellSize, heights } = shape;
      // Laid flat, a plane has a height field's order of vertices, and its diagonals.
      const grid = new PlaneGeometry((columns - 1) * cellSize, (rows - 1) * cellSize, columns - 1, rows - 1);
      const { position } = grid.rotateX(-Math.PI / 2).attributes;
      for (let index = 0; index < heights.length; index++) position.setY(index, heights[index]);
      return withNormals(grid);
    }
  }
}

function withNormals(geometry: BufferGeometry): BufferGeometry {
  geometry.computeVertexNormals();
  return geometry;
}
