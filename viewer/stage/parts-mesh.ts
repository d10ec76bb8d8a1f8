import {
  BufferAttribute,
  BufferGeometry,
  type Color,
  DataTexture,
  FloatType,
  Group,
  InstancedBufferAttribute,
  InstancedBufferGeometry,
  type Material,
  Mesh,
  MeshDepthMaterial,
  Quaternion,
  RGBAFormat,
  Vector3,
} from 'three';
import type { Part } from '../protocol.js';
import { posedBy, TEXELS_A_PART, TEXTURE_WIDTH } from './material.js';
import type { Meshes } from './meshes.js';
import type { Poses } from './poses.js';

/** A mesh gets a draw call of its own once its copies have this many vertices. */
const INSTANCED_VERTICES = 2000;
const NUMBERS_A_PART = 4 * TEXELS_A_PART;

const [position, rotation] = [new Vector3(), new Quaternion()];

/** A geometry, and the slots in the texture of the parts that use it. */
type Use = readonly [BufferGeometry, readonly number[]];

/**
 * Draws any number of parts in a few calls. Meshes that are used often are instanced. The rest, such as rocks that
 * each have their own hull, are joined into one.
 */
export class PartsMesh extends Group {
  parts: readonly Part[] = [];
  private readonly texture = { value: createTexture(1) };
  private readonly material: Material;
  private readonly shadowMaterial = posedBy(new MeshDepthMaterial(), this.texture);

  constructor(material: Material) {
    super();
    this.material = posedBy(material, this.texture);
  }

  setParts(parts: readonly Part[], meshes: Meshes): void {
    if (parts.length === this.parts.length && parts.every((part, at) => part === this.parts[at])) return;
    this.parts = parts;
    if (this.numbers.length < NUMBERS_A_PART * parts.length) {
      this.texture.value.dispose();
      this.texture.value = createTexture(parts.length);
    }
    for (const child of this.children) (child as Mesh).geometry.dispose();
    this.clear();

    const uses = new Map<BufferGeometry, number[]>();
    parts.forEach((part, slot) => {
      const geometry = meshes.get(part.mesh);
      if (!uses.get(geometry)?.push(slot)) uses.set(geometry, [slot]);
    });
    const isCommon = ([geometry, slots]: Use): boolean =>
      geometry.attributes.position.count * slots.length >= INSTANCED_VERTICES;
    const rare = [...uses].filter((use) => !isCommon(use));
    for (const geometry of [...[...uses].filter(isCommon).map(instanced), ...(rare.length > 0 ? [joined(rare)] : [])]) {
      const mesh = new Mesh(geometry, this.material);
      mesh.customDepthMaterial = this.shadowMaterial;
      mesh.castShadow = mesh.receiveShadow = !this.material.transparent;
      mesh.frustumCulled = false;
      this.add(mesh);
    }
  }

  /** `paint` sets a part's colour, and gives its pattern. */
  update(poses: Poses, color: Color, paint: (part: Part) => number): void {
    const { numbers, parts } = this;
    parts.forEach((part, slot) => {
      const at = NUMBERS_A_PART * slot;
      poses.place(position, rotation, part.body, part.pose);
      position.toArray(numbers, at);
      numbers[at + 3] = paint(part);
      rotation.toArray(numbers, at + 4);
      numbers.set(part.size, at + 8);
      color.toArray(numbers, at + 12);
    });
    this.texture.value.needsUpdate = parts.length > 0;
  }

  private get numbers(): Float32Array {
    return this.texture.value.image.data as Float32Array;
  }
}

function createTexture(partCount: number): DataTexture {
  const height = Math.ceil((partCount * TEXELS_A_PART) / TEXTURE_WIDTH);
  return new DataTexture(new Float32Array(4 * TEXTURE_WIDTH * height), TEXTURE_WIDTH, height, RGBAFormat, FloatType);
}

function instanced([source, slots]: Use): BufferGeometry {
  const geometry = new InstancedBufferGeometry().setIndex(source.index);
  for (const name of ['position', 'normal']) geometry.setAttribute(name, source.attributes[name]);
  geometry.setAttribute('slot', new InstancedBufferAttribute(Float32Array.from(slots), 1));
  geometry.instanceCount = slots.length;
  return geometry;
}

function joined(uses: readonly Use[]): BufferGeometry {
  const copies = uses.flatMap(([{ attributes, index }, slots]) =>
    slots.map((slot) => ({ slot, attributes, corners: (index as BufferAttribute).array })),
  );
  const vertexCount = copies.reduce((sum, { attributes }) => sum + attributes.position.count, 0);
  const [positions, normals, slots] = [3, 3, 1].map((width) => new Float32Array(width * vertexCount));
  const indices = new Uint32Array(copies.reduce((sum, { corners }) => sum + corners.length, 0));
  let [first, at] = [0, 0];
  for (const { slot, attributes, corners } of copies) {
    positions.set(attributes.position.array, 3 * first);
    normals.set(attributes.normal.array, 3 * first);
    slots.fill(slot, first, first + attributes.position.count);
    for (const corner of corners) indices[at++] = first + corner;
    first += attributes.position.count;
  }
  return new BufferGeometry()
    .setIndex(new BufferAttribute(indices, 1))
    .setAttribute('position', new BufferAttribute(positions, 3))
    .setAttribute('normal', new BufferAttribute(normals, 3))
    .setAttribute('slot', new BufferAttribute(slots, 1));
}
