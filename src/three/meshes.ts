// The meshes under an object. A body's geometries and its model are both read through here, so they line up.
import { type InstancedMesh, Matrix4, type Mesh, type Object3D, Quaternion, Vector3 } from 'three';
import { CairnError } from '../index.js';

/** One drawing of a mesh. An `InstancedMesh` has one for each instance. */
export interface PlacedMesh {
  readonly mesh: Mesh;
  /** From the mesh's vertices to the frame that has the root's position and rotation, and the world's scale. */
  readonly matrix: Matrix4;
}

export const nameOf = ({ name, type }: Object3D): string =>
  name ? `The ${type} ${JSON.stringify(name)}` : `A ${type}`;

/** What is scaled to nothing is left out, since that is a way to hide an instance. */
export function meshesUnder(field: string, root: Object3D, walk: 'traverse' | 'traverseVisible'): PlacedMesh[] {
  if (root?.isObject3D !== true)
    throw new CairnError('invalid-argument', `${field} must be an Object3D. Of a loaded glTF, give its scene.`);
  root.updateWorldMatrix(true, false);
  // Unlike the call above, this one also binds skinned meshes.
  root.updateMatrixWorld(true);
  const [position, rotation, scale] = [new Vector3(), new Quaternion(), new Vector3()];
  root.matrixWorld.decompose(position, rotation, scale);
  const toFrame = new Matrix4().compose(position, rotation.normalize(), scale.setScalar(1)).invert();

  const placed: PlacedMesh[] = [];
  root[walk]((object) => {
    const mesh = object as InstancedMesh;
    if (!mesh.isMesh) return;
    if ('isBatchedMesh' in mesh)
      throw new CairnError('invalid-argument', `${nameOf(mesh)} is batched. Give the meshes that it was made from.`);
    for (let instance = 0; instance < (mesh.isInstancedMesh ? mesh.count : 1); instance++) {
      const matrix = new Matrix4();
      if (mesh.isInstancedMesh) mesh.getMatrixAt(instance, matrix);
      matrix.premultiply(mesh.matrixWorld);
      if (matrix.getMaxScaleOnAxis() === 0) continue;
      if (!matrix.premultiply(toFrame).elements.every(Number.isFinite))
        throw new CairnError('invalid-argument', `${nameOf(mesh)} has a transform that is not finite.`);
      placed.push({ mesh, matrix });
    }
  });
  return placed;
}
