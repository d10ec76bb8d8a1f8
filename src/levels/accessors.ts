// Accessors as numbers. glTF-Transform decodes them, but it trusts counts and offsets, and reads all of a file at once.
// So it is given one checked accessor or Draco primitive at a time: a fault then has a node, and what is left out costs nothing.
import type { Accessor, GLTF, JSONDocument, PlatformIO } from '@gltf-transform/core';
import { MAX_MESH_VERTICES } from '../engine/shapes/definitions/mesh.js';
import { CairnError, describe } from '../errors.js';
import { invalid, readInteger } from '../world/input.js';
import { createDracoDecoder } from './draco.js';
import { type Def, DRACO, fault, type GltfFile, readDef } from './gltf-file.js';

const WIDTHS = { SCALAR: 1, VEC3: 3, VEC4: 4, MAT4: 16 } as const;
type ElementType = keyof typeof WIDTHS;

/** By `componentType`. */
const BYTES = new Map<unknown, number>([
  [5120, 1],
  [5121, 1],
  [5122, 2],
  [5123, 2],
  [5125, 4],
  [5126, 4],
]);
const UNSIGNED_INT = 5125;
/** Bytes that Draco's decoder may take: so many, which hold the largest mesh, and so many for each that it is given. */
const [DRACO_MEMORY, DRACO_RATIO] = [0x1000_0000, 256];

/** The attributes that place a vertex. */
export function typeOfAttribute(semantic: string): ElementType | undefined {
  if (semantic === 'POSITION') return 'VEC3';
  return /^(JOINTS|WEIGHTS)_\d$/.test(semantic) ? 'VEC4' : undefined;
}

function numbersOf(accessor: Accessor): Float64Array {
  const width = accessor.getElementSize();
  const numbers = new Float64Array(accessor.getArray() ?? []);
  if (!accessor.getNormalized()) return numbers;
  const element: number[] = [];
  for (let at = 0; at < numbers.length; at += width) numbers.set(accessor.getElement(at / width, element), at);
  return numbers;
}

/** A file of some accessors, with a buffer for each view. */
function excerptOf(views: readonly { bytes: Uint8Array; byteStride?: number }[], rest: object): JSONDocument {
  const json = {
    asset: { version: '2.0' },
    buffers: views.map(({ bytes }, index) => ({ uri: `${index}`, byteLength: bytes.length })),
    bufferViews: views.map(({ bytes, byteStride }, buffer) => ({ buffer, byteLength: bytes.length, byteStride })),
    ...rest,
  };
  const resources = Object.fromEntries(views.map(({ bytes }, index) => [index, bytes]));
  return { json: json as GLTF.IGLTF, resources: resources as JSONDocument['resources'] };
}

export class Accessors {
  private readonly file: GltfFile;
  private io: PlatformIO | undefined;
  private hasDraco = false;
  private dracoMemory = 0;

  constructor(file: GltfFile) {
    this.file = file;
  }

  countOf(index: unknown): number {
    const def = this.file.get('accessors', index);
    const count = readInteger(`accessors[${index}].count`, def.count, 0, Number.MAX_VALUE);
    if (count <= MAX_MESH_VERTICES) return count;
    throw new CairnError(
      'limit-exceeded',
      `accessors[${index}] has ${count} elements, of ${MAX_MESH_VERTICES} at most.`,
    );
  }

  async read(index: unknown, type: ElementType): Promise<Float64Array> {
    const [def, field] = [this.file.get('accessors', index), `accessors[${index}]`];
    const layout = this.layoutOf(index, type);
    const views: { bytes: Uint8Array; byteStride?: number }[] = [];
    const place = async (part: Def, count: number, width: number, componentType: unknown): Promise<object> => {
      const size = BYTES.get(componentType);
      if (!size) throw invalid(`${field}.componentType`, componentType, 'one that glTF has');
      const bytes = await this.file.view(part.bufferView);
      const stride = this.file.get('bufferViews', part.bufferView).byteStride || size * width;
      const byteStride = readInteger(`The byteStride of ${field}`, stride, size * width, 256);
      const byteOffset = readInteger(`${field}.byteOffset`, part.byteOffset ?? 0, 0, Number.MAX_VALUE);
      if (byteOffset + (count - 1) * byteStride + size * width > bytes.length)
        throw fault(`${field} runs past the end of bufferViews[${part.bufferView}].`);
      return { bufferView: views.push({ bytes, byteStride }) - 1, byteOffset, componentType };
    };
    const accessor = { ...layout };
    if (def.bufferView !== undefined)
      Object.assign(accessor, await place(def, layout.count, WIDTHS[type], def.componentType));
    if (def.sparse !== undefined) {
      const sparse = readDef(`${field}.sparse`, def.sparse);
      const count = readInteger(`${field}.sparse.count`, sparse.count, 0, layout.count);
      const [rows, given] = ['indices', 'values'].map((key) => readDef(`${field}.sparse.${key}`, sparse[key]));
      const indices = await place(rows, count, 1, rows.componentType);
      const values = await place(given, count, WIDTHS[type], def.componentType);
      Object.assign(accessor, { sparse: { count, indices, values } });
    }
    this.file.charge(layout.count);
    const document = await (await this.reader()).readJSON(excerptOf(views, { accessors: [accessor] }));
    return numbersOf(document.getRoot().listAccessors()[0]);
  }

  /** A primitive's `indices`, and those of its attributes that Draco holds and that place a vertex. */
  async readDraco(draco: Def, attributes: Def): Promise<Map<string, Float64Array>> {
    const ids = Object.entries(readDef(`${DRACO}.attributes`, draco.attributes)).filter(
      ([semantic]) => typeOfAttribute(semantic) && attributes[semantic] !== undefined,
    );
    const layouts = ids.map(([name]) => this.layoutOf(attributes[name], typeOfAttribute(name) as ElementType));
    const primitive = {
      attributes: Object.fromEntries(ids.map(([semantic], index) => [semantic, index])),
      indices: ids.length,
      extensions: { [DRACO]: { bufferView: 0, attributes: Object.fromEntries(ids) } },
    };
    const bytes = await this.file.view(draco.bufferView);
    this.dracoMemory = Math.max(this.dracoMemory, DRACO_MEMORY + DRACO_RATIO * bytes.length);
    const excerpt = excerptOf([{ bytes }], {
      extensionsUsed: [DRACO],
      accessors: [...layouts, { type: 'SCALAR', componentType: UNSIGNED_INT, count: 0 }],
      meshes: [{ primitives: [primitive] }],
    });
    const damaged = (): never => {
      throw fault(`The Draco data in bufferViews[${draco.bufferView}] is damaged.`);
    };
    const document = await (await this.dracoReader()).readJSON(excerpt).catch(damaged);
    const accessors = document.getRoot().listAccessors();
    for (const accessor of accessors) this.file.charge((accessor.getArray()?.length ?? 0) / 3);
    const arrays = accessors.map(numbersOf);
    if (layouts.some(({ type }, at) => arrays[at].length === 0 || arrays[at].length % WIDTHS[type] !== 0)) damaged();
    return new Map(arrays.map((numbers, index) => [ids[index]?.[0] ?? 'indices', numbers]));
  }

  private layoutOf(
    index: unknown,
    type: ElementType,
  ): { type: ElementType; count: number; componentType: unknown; normalized: boolean } {
    const { type: given, componentType, normalized } = this.file.get('accessors', index);
    if (given !== type) throw invalid(`accessors[${index}].type`, given, describe(type));
    if (!BYTES.has(componentType))
      throw invalid(`accessors[${index}].componentType`, componentType, 'one that glTF has');
    if (normalized === true && BYTES.get(componentType) === 4)
      throw fault(`accessors[${index}] is normalized, which only bytes and shorts can be.`);
    return { type, count: this.countOf(index), componentType, normalized: normalized === true };
  }

  private async reader(): Promise<PlatformIO> {
    const { Logger, NodeIO } = await import('@gltf-transform/core');
    this.io ??= new NodeIO().setLogger(new Logger(Logger.Verbosity.SILENT));
    return this.io;
  }

  private async dracoReader(): Promise<PlatformIO> {
    const io = await this.reader();
    if (this.hasDraco) return io;
    this.hasDraco = true;
    const { KHRDracoMeshCompression } = await import('@gltf-transform/extensions');
    const decoder = await createDracoDecoder(() => this.dracoMemory);
    return io.registerExtensions([KHRDracoMeshCompression]).registerDependencies({ 'draco3d.decoder': decoder });
  }
}
