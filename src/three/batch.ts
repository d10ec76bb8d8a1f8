// All that is drawn with one geometry and one material, in one draw call.
import {
  type BufferGeometry,
  DynamicDrawUsage,
  InstancedMesh,
  type Material,
  Matrix4,
  type Object3D,
  Sphere,
  Vector3,
} from 'three';

/** What the parts of a batch have in common. A `Mesh` is one. */
export interface Look {
  readonly geometry: BufferGeometry;
  readonly material: Material | Material[];
  readonly castShadow: boolean;
  readonly receiveShadow: boolean;
  readonly renderOrder: number;
  readonly morphTargetInfluences?: number[];
}

/** One instance: a mesh of a body. */
export interface Part {
  readonly batch: Batch;
  readonly body: number;
  /** In the body's frame. */
  readonly matrix: Matrix4;
  /** m: of the geometry's bounding sphere, as it is scaled. */
  readonly radius: number;
  slot: number;
}

const MIRROR = new Matrix4().makeScale(-1, 1, 1);
const placed = new Matrix4();
const [center, min, max] = [new Vector3(), new Vector3(), new Vector3()];

export function batchKeyOf(look: Look, isMirrored: boolean): string {
  const { geometry, material, castShadow, receiveShadow, renderOrder, morphTargetInfluences } = look;
  const materials = [material].flat().map(({ uuid }) => uuid);
  return [geometry.uuid, materials, isMirrored, castShadow, receiveShadow, renderOrder, morphTargetInfluences].join();
}

export class Batch {
  readonly parts: Part[] = [];
  mesh: InstancedMesh;
  /** three.js takes the winding from an object's matrix, not an instance's. So the mesh is mirrored, and each part back. */
  private readonly isMirrored: boolean;
  private readonly bounds: Sphere;
  private isStale = true;

  constructor(look: Look, isMirrored: boolean, root: Object3D) {
    if (!look.geometry.boundingSphere) look.geometry.computeBoundingSphere();
    this.bounds = look.geometry.boundingSphere as Sphere;
    this.isMirrored = isMirrored;
    this.mesh = this.createMesh(look, 1);
    root.add(this.mesh);
  }

  add(body: number, matrix: Matrix4): Part {
    const { parts, mesh } = this;
    if (parts.length === mesh.instanceMatrix.count) {
      this.mesh = this.createMesh(mesh, 2 * parts.length);
      this.mesh.instanceMatrix.array.set(mesh.instanceMatrix.array);
      mesh.parent?.add(this.mesh);
      mesh.removeFromParent().dispose();
    }
    const radius = this.bounds.radius * matrix.getMaxScaleOnAxis();
    const part = { batch: this, body, matrix, radius, slot: parts.length };
    parts.push(part);
    return part;
  }

  /** The last part takes its slot. */
  remove({ slot }: Part): void {
    const last = this.parts.pop() as Part;
    this.isStale = true;
    if (last.slot === slot) return;
    this.mesh.instanceMatrix.array.copyWithin(16 * slot, 16 * last.slot, 16 * (last.slot + 1));
    last.slot = slot;
    this.parts[slot] = last;
  }

  move(part: Part, bodyMatrix: Matrix4): void {
    placed.multiplyMatrices(bodyMatrix, part.matrix);
    if (this.isMirrored) placed.premultiply(MIRROR);
    this.mesh.setMatrixAt(part.slot, placed);
    this.isStale = true;
  }

  /** If anything moved, has it uploaded, and renews the bounds by which three.js culls, sorts and casts rays. */
  flush(): void {
    if (!this.isStale) return;
    this.isStale = false;
    const { mesh, parts } = this;
    mesh.count = parts.length;
    mesh.instanceMatrix.needsUpdate = true;
    mesh.boundingBox = null;
    let radius = 0;
    for (let slot = 0; slot < parts.length; slot++) {
      mesh.getMatrixAt(slot, placed);
      center.copy(this.bounds.center).applyMatrix4(placed);
      (slot === 0 ? min.copy(center) : min).min(center);
      (slot === 0 ? max.copy(center) : max).max(center);
      radius = Math.max(radius, parts[slot].radius);
    }
    const sphere = mesh.boundingSphere as Sphere;
    sphere.center.lerpVectors(min, max, 0.5);
    sphere.radius = radius + min.distanceTo(max) / 2;
  }

  dispose(): void {
    this.mesh.removeFromParent().dispose();
  }

  private createMesh(look: Look, capacity: number): InstancedMesh {
    const { geometry, material, castShadow, receiveShadow, renderOrder, morphTargetInfluences } = look;
    const mesh = new InstancedMesh(geometry, material, capacity);
    Object.assign(mesh, {
      castShadow,
      receiveShadow,
      renderOrder,
      morphTargetInfluences,
      boundingSphere: new Sphere(),
    });
    mesh.instanceMatrix.setUsage(DynamicDrawUsage);
    if (this.isMirrored) mesh.scale.x = -1;
    return mesh;
  }
}
