import {
  type Box3,
  BoxGeometry,
  BufferAttribute,
  BufferGeometry,
  CylinderGeometry,
  Matrix4,
  type Quaternion,
  type Sphere,
  SphereGeometry,
  Vector3,
} from 'three';
import type { Part, Triangles } from '../protocol.js';

const SEGMENTS = 24;

/** The geometry of each part, by its mesh's name. These stay off the GPU: `PartsMesh` draws copies. */
export class Meshes {
  private readonly geometries = new Map<string, BufferGeometry>([
    ['box', new BoxGeometry(2, 2, 2)],
    ['sphere', new SphereGeometry(1, SEGMENTS, SEGMENTS / 2)],
    ['cylinder', new CylinderGeometry(1, 1, 2, SEGMENTS)],
  ]);

  add(name: string, { positions, normals, indices }: Triangles): void {
    const geometry = new BufferGeometry().setIndex(new BufferAttribute(indices, 1));
    geometry.setAttribute('position', new BufferAttribute(positions, 3));
    geometry.setAttribute('normal', new BufferAttribute(normals, 3));
    this.geometries.set(name, geometry);
  }

  get(name: string): BufferGeometry {
    return this.geometries.get(name) as BufferGeometry;
  }

  /** A box around a part's mesh, before it is scaled. */
  boundsOf({ mesh }: Part): Box3 {
    const geometry = this.get(mesh);
    if (!geometry.boundingBox) geometry.computeBoundingBox();
    return geometry.boundingBox as Box3;
  }

  /** A box around a part that has this pose. */
  boxOf(out: Box3, part: Part, position: Vector3, rotation: Quaternion): Box3 {
    const placing = new Matrix4().compose(position, rotation, new Vector3(...part.size));
    return out.copy(this.boundsOf(part)).applyMatrix4(placing);
  }

  /** A ball around a part, in the part's own frame. */
  ballOf(out: Sphere, { mesh, size }: Part): Sphere {
    const geometry = this.get(mesh);
    if (!geometry.boundingSphere) geometry.computeBoundingSphere();
    out.copy(geometry.boundingSphere as Sphere);
    out.radius = mesh === 'box' ? Math.hypot(...size) : out.radius * Math.max(...size);
    return out;
  }
}
