// The triangles of a node's mesh, as a viewer shows them before any animation.
import { CairnError } from '../errors.js';
import { readInteger, readNumber } from '../world/input.js';
import { type Accessors, typeOfAttribute } from './accessors.js';
import { type Def, DRACO, extensionOf, fault, type GltfFile, readDef, readList } from './gltf-file.js';
import { IDENTITY, isMirrored, type Matrix, multiply, transform } from './matrix.js';
import type { SceneNode } from './scene.js';
import { joined, type Triangles } from './triangles.js';

/** A primitive's `mode`. Those below are points and lines. */
const [TRIANGLES, STRIP, FAN] = [4, 5, 6];
const MAX_ELEMENTS = 24_000_000;
/** As how many vertices a primitive and a joint count, by the time that they take to read. */
const [PRIMITIVE_WORK, JOINT_WORK] = [512, 16];

interface Primitive {
  readonly def: Def;
  readonly mode: number;
  readonly indices: unknown;
  readonly attributes: Def;
}

function cornersOf(mode: number, order: Float64Array): Uint32Array {
  if (mode === TRIANGLES) return Uint32Array.from(order.subarray(0, order.length - (order.length % 3)));
  const corners = new Uint32Array(3 * Math.max(0, order.length - 2));
  for (let at = 0; at < order.length - 2; at++) {
    // Every other triangle of a strip runs the other way round.
    const turn = mode === STRIP ? at & 1 : 0;
    corners.set([order[mode === FAN ? 0 : at], order[at + 1 + turn], order[at + 2 - turn]], 3 * at);
  }
  return corners;
}

export class Meshes {
  private readonly file: GltfFile;
  private readonly accessors: Accessors;
  private readonly nodes: readonly SceneNode[];
  private readonly known = new Map<string, Triangles>();
  /** Primitives often share their vertices, and some files have one list for all. */
  private readonly vertices = new Map<string, Float64Array>();
  private readonly counts = new Map<unknown, number>();
  private readonly surfaces = new Map<unknown, { primitives: Primitive[]; hasJoints: boolean }>();
  private elementsLeft = MAX_ELEMENTS;

  constructor(file: GltfFile, accessors: Accessors, nodes: readonly SceneNode[]) {
    this.file = file;
    this.accessors = accessors;
    this.nodes = nodes;
  }

  /** Equal for nodes that have the same triangles. */
  keyOf({ def, world }: SceneNode): string {
    return JSON.stringify([def.mesh, def.weights, def.skin, def.skin !== undefined && isMirrored(world)]);
  }

  /** By what the file declares, with nothing decoded. */
  countTriangles({ def }: SceneNode): number {
    const count =
      this.counts.get(def.mesh) ??
      this.surfaceOf(def.mesh).primitives.reduce((sum, { mode, indices, attributes }) => {
        const corners = this.accessors.countOf(indices ?? attributes.POSITION);
        return sum + (mode === TRIANGLES ? Math.floor(corners / 3) : corners);
      }, 0);
    this.counts.set(def.mesh, count);
    return count;
  }

  /** In the node's frame; but in the world's if it has a skin. */
  async read(node: SceneNode): Promise<Triangles> {
    const known = this.known.get(this.keyOf(node));
    if (known) return known;
    const { mesh, skin, weights = this.file.get('meshes', mesh).weights } = node.def;
    const shares = readList('weights', weights).map((weight, at) => readNumber(`weights[${at}]`, weight));
    this.file.charge(shares.length);
    const joints = this.isSkinned(node) ? await this.jointsOf(skin) : undefined;
    const parts: Triangles[] = [];
    for (const { def, mode, indices, attributes } of this.surfaceOf(mesh).primitives) {
      const morphs = shares.slice(0, readList('targets', def.targets).length);
      const draco = extensionOf(def, DRACO);
      const key = JSON.stringify([attributes, def.targets, draco, morphs, joints && skin]);
      this.file.charge(PRIMITIVE_WORK + key.length);
      const unpacked = draco && (await this.accessors.readDraco(draco, attributes));
      for (const numbers of unpacked?.values() ?? []) this.spend(numbers.length / 3);
      const positions = this.vertices.get(key) ?? (await this.positionsOf(def, attributes, unpacked, shares, joints));
      this.vertices.set(key, positions);
      const count = positions.length / 3;
      if (!unpacked && indices === undefined) this.file.charge(count);
      const order =
        unpacked?.get('indices') ??
        (indices === undefined
          ? new Float64Array(count).map((_, at) => at)
          : await this.accessors.read(indices, 'SCALAR'));
      const stray = order.find((index) => !(index >>> 0 === index && index < count));
      if (stray !== undefined) throw fault(`A triangle uses vertex ${stray}, but its primitive has ${count}.`);
      parts.push({ positions, corners: cornersOf(unpacked ? TRIANGLES : mode, order) });
    }
    const triangles = joined(parts);
    // The joints place a skinned mesh, but it is still its node that decides which side is the front.
    if (joints && isMirrored(node.world)) triangles.corners.reverse();
    this.known.set(this.keyOf(node), triangles);
    return triangles;
  }

  isSkinned({ def }: SceneNode): boolean {
    if (def.skin === undefined || def.mesh === undefined) return false;
    return this.surfaceOf(def.mesh).hasJoints;
  }

  /** The primitives of a mesh that have triangles. */
  private surfaceOf(mesh: unknown): { primitives: Primitive[]; hasJoints: boolean } {
    const known = this.surfaces.get(mesh);
    if (known) return known;
    const primitives = readList('primitives', this.file.get('meshes', mesh).primitives)
      .map((value, at) => {
        const field = `meshes[${mesh}].primitives[${at}]`;
        const def = this.file.understand(field, value);
        const mode = readInteger(`${field}.mode`, def.mode ?? TRIANGLES, 0, FAN);
        return { def, mode, indices: def.indices, attributes: readDef(`${field}.attributes`, def.attributes) };
      })
      .filter(({ mode, attributes }) => mode >= TRIANGLES && attributes.POSITION !== undefined);
    const surface = { primitives, hasJoints: primitives.some(({ attributes }) => attributes.JOINTS_0 !== undefined) };
    this.surfaces.set(mesh, surface);
    return surface;
  }

  /** For each joint, the map from the mesh's frame to the world. */
  private async jointsOf(skin: unknown): Promise<Matrix[]> {
    const { joints, inverseBindMatrices: index } = this.file.get('skins', skin);
    if (index !== undefined) this.spend(5 * this.accessors.countOf(index));
    const inverses = index === undefined ? undefined : await this.accessors.read(index, 'MAT4');
    return readList('joints', joints).map((joint, at) => {
      this.file.charge(JOINT_WORK);
      this.file.get('nodes', joint);
      const inverse = inverses ? [...inverses.subarray(16 * at, 16 * at + 16)] : IDENTITY;
      if (inverse.length < 16) throw fault(`skins[${skin}] has fewer inverse bind matrices than joints.`);
      return multiply(this.nodes[joint as number].world, inverse);
    });
  }

  private async positionsOf(
    primitive: Def,
    attributes: Def,
    unpacked: Map<string, Float64Array> | undefined,
    shares: readonly number[],
    joints: readonly Matrix[] | undefined,
  ): Promise<Float64Array> {
    let count: number | undefined;
    const read = async (semantic: string, from = attributes): Promise<Float64Array> => {
      const type = typeOfAttribute(semantic) as 'VEC3' | 'VEC4';
      this.spend(this.accessors.countOf(from[semantic]));
      const numbers =
        (from === attributes && unpacked?.get(semantic)) || (await this.accessors.read(from[semantic], type));
      const length = numbers.length / (type === 'VEC3' ? 3 : 4);
      count ??= length;
      if (length !== count) throw fault(`accessors[${from[semantic]}] has ${length} elements for ${count} vertices.`);
      return numbers;
    };
    const positions = await read('POSITION');
    for (const [index, value] of readList('targets', primitive.targets).entries()) {
      const target = readDef(`targets[${index}]`, value);
      if (!shares[index] || target.POSITION === undefined) continue;
      const moves = await read('POSITION', target);
      for (let at = 0; at < positions.length; at++) positions[at] += shares[index] * moves[at];
    }
    if (!joints) return positions;

    const skinned = new Float64Array(positions.length);
    const totals = new Float64Array(positions.length / 3);
    for (let set = 0; set < 10 && attributes[`JOINTS_${set}`] !== undefined; set++) {
      const [indices, weights] = [await read(`JOINTS_${set}`), await read(`WEIGHTS_${set}`)];
      weights.forEach((weight, at) => {
        if (weight === 0) return;
        const [vertex, joint] = [at >> 2, joints[indices[at]]];
        if (!joint) throw fault(`A vertex uses joint ${indices[at]}, but its skin has ${joints.length}.`);
        const moved = transform(joint, positions.subarray(3 * vertex, 3 * vertex + 3));
        for (let axis = 0; axis < 3; axis++) skinned[3 * vertex + axis] += weight * moved[axis];
        totals[vertex] += weight;
      });
    }
    return skinned.map((sum, at) => {
      const total = totals[Math.floor(at / 3)];
      return total === 0 ? positions[at] : sum / total;
    });
  }

  private spend(elements: number): void {
    this.elementsLeft -= elements;
    if (this.elementsLeft < 0)
      throw new CairnError(
        'limit-exceeded',
        `The meshes have more than ${MAX_ELEMENTS} vertices and morphed vertices.`,
      );
  }
}
