// A glTF file's JSON and bytes. A buffer is read only when a mesh needs it; an image never is.
import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unescape as decodePath } from 'node:querystring';
import { CairnError, describe } from '../errors.js';
import { withFile } from '../node/file-error.js';
import { parseJson } from '../node/parse-json.js';
import { readWhole } from '../node/read-whole.js';
import { isRecord } from '../replay/plain-data.js';
import { invalid, readInteger } from '../world/input.js';

/** An object of the JSON, not yet checked. */
export type Def = Readonly<Record<string, unknown>>;

const MAX_BYTES = 0x4000_0000;
/** Reading is counted in vertices. A file may ask for so many, and for so many more with each of its bytes. */
const [FREE_WORK, WORK_PER_BYTE] = [4_000_000, 64];
const BYTES_PER_VERTEX = 16;
const GLB_HEADER = 12;
const CHUNK_HEADER = 8;
export const DRACO = 'KHR_draco_mesh_compression';
export const MESHOPT = ['EXT_meshopt_compression', 'KHR_meshopt_compression'];
export const INSTANCING = 'EXT_mesh_gpu_instancing';
const SUPPORTED = [DRACO, ...MESHOPT, INSTANCING];
/** Extensions of nodes and meshes that move no triangle. */
const HARMLESS = /^[A-Z]+_(lights?|materials|texture|node|physics|collider|xmp|audio|lod)(_|$)/;

export function fault(message: string): CairnError {
  return new CairnError('invalid-argument', message);
}

export function readDef(field: string, value: unknown): Def {
  if (isRecord(value)) return value as Def;
  throw invalid(field, value, 'an object');
}

/** An array that may be left out. */
export function readList(field: string, value: unknown): readonly unknown[] {
  if (value === undefined || Array.isArray(value)) return value ?? [];
  throw invalid(field, value, 'an array');
}

export function extensionOf(def: Def, name: string): Def | undefined {
  const extension = (def.extensions as Def | undefined)?.[name];
  return extension === undefined ? undefined : readDef(name, extension);
}

function splitGlb(bytes: Buffer): Map<string, Buffer> {
  const assertHolds = (length: number): void => {
    if (length > bytes.length) throw fault(`It is cut short: it has ${bytes.length} bytes of at least ${length}.`);
  };
  assertHolds(GLB_HEADER + CHUNK_HEADER);
  if (bytes.readUInt32LE(4) !== 2) throw otherVersion(bytes.readUInt32LE(4));
  const length = bytes.readUInt32LE(8);
  assertHolds(length);
  const chunks = new Map<string, Buffer>();
  // Only the first two chunks are glTF's own.
  for (let at = GLB_HEADER, count = 0; count < 2 && at + CHUNK_HEADER <= length; count++) {
    const end = at + CHUNK_HEADER + bytes.readUInt32LE(at);
    assertHolds(end);
    chunks.set(bytes.toString('latin1', at + 4, at + CHUNK_HEADER), bytes.subarray(at + CHUNK_HEADER, end));
    at = end;
  }
  return chunks;
}

/** Some exporters pad the JSON with zeros, not spaces. */
function jsonChunkOf(chunks: Map<string, Buffer>): Buffer {
  const chunk = chunks.get('JSON');
  if (!chunk) throw fault('It has no JSON chunk.');
  let end = chunk.length;
  while (chunk[end - 1] === 0) end--;
  return chunk.subarray(0, end);
}

function otherVersion(version: unknown): CairnError {
  return new CairnError('unsupported-version', `It is of glTF version ${describe(version)}. Export it as glTF 2.0.`);
}

export class GltfFile {
  readonly json: Def;
  /** The files that have been read. */
  readonly paths: string[];
  private readonly required: ReadonlySet<unknown>;
  private readonly binaryChunk: Uint8Array | undefined;
  private readonly buffers = new Map<unknown, Uint8Array>();
  private readonly views = new Map<unknown, Uint8Array>();
  private readonly understood = new Set<Def>();
  private bytesLeft = MAX_BYTES;
  private workLeft = FREE_WORK;

  constructor(path: string) {
    this.paths = [path];
    const bytes = readWhole('The file', path, MAX_BYTES) as Buffer;
    this.workLeft += WORK_PER_BYTE * bytes.length;
    const start = bytes.toString('latin1', 0, 64);
    if (start.startsWith('version https://git-lfs')) throw fault('It is a Git LFS pointer. Run: git lfs pull');
    const chunks = start.startsWith('glTF') ? splitGlb(bytes) : undefined;
    const notGltf = fault('It is not a glTF file. Export the level as .glb or .gltf.');
    if (!chunks && !bytes.subarray(0, 4096).includes('{')) throw notGltf;
    const json = chunks ? parseJson('Its JSON chunk', jsonChunkOf(chunks)) : parseJson('It is no .glb, and it', bytes);
    if (!isRecord(json) || !isRecord(json.asset)) throw notGltf;
    const { version } = json.asset;
    if (version !== 2 && !(typeof version === 'string' && /^2(\.|$)/.test(version))) throw otherVersion(version);
    this.json = json;
    this.binaryChunk = chunks?.get('BIN\0');
    this.required = new Set(readList('extensionsRequired', json.extensionsRequired));
  }

  list(name: string): readonly unknown[] {
    return readList(name, this.json[name]);
  }

  /** An entry of one of the file's lists. */
  get(name: string, index: unknown): Def {
    const def = Number.isInteger(index) ? this.list(name)[index as number] : undefined;
    if (def === undefined) throw fault(`It refers to ${name}[${describe(index)}], which the file does not have.`);
    return this.understand(`${name}[${index}]`, def);
  }

  /** An extension that is required matters only if it is on something that the import reads. */
  understand(field: string, value: unknown): Def {
    const def = readDef(field, value);
    if (this.understood.has(def)) return def;
    for (const name of Object.keys(def.extensions ?? {})) {
      if (!this.required.has(name) || SUPPORTED.includes(name) || HARMLESS.test(name)) continue;
      throw fault(`${field} requires the extension ${describe(name)}, which is not supported. Export it without that.`);
    }
    this.understood.add(def);
    return def;
  }

  /** Call it before the work. A few bytes can declare any count, or name one large thing again and again. */
  charge(vertices: number): void {
    this.workLeft -= vertices;
    if (this.workLeft >= 0) return;
    const limit = `${FREE_WORK} vertices, and ${WORK_PER_BYTE} for each of its bytes`;
    throw new CairnError('limit-exceeded', `The file asks for more reading than its size accounts for: over ${limit}.`);
  }

  /** The bytes of a buffer view, unpacked. */
  async view(index: unknown): Promise<Uint8Array> {
    const def = this.get('bufferViews', index);
    const field = `bufferViews[${index}]`;
    const packed = MESHOPT.map((name) => extensionOf(def, name)).find(Boolean);
    const bytes = this.views.get(index) ?? (packed ? await this.unpack(field, packed) : this.slice(field, def));
    this.views.set(index, bytes);
    return bytes;
  }

  private async unpack(field: string, def: Def): Promise<Uint8Array> {
    const count = readInteger(`${field}.count`, def.count, 1, MAX_BYTES);
    const stride = readInteger(`${field}.byteStride`, def.byteStride, 1, 256);
    const source = this.slice(field, def);
    this.spend(count * stride);
    this.charge((count * stride) / BYTES_PER_VERTEX);
    const { MeshoptDecoder } = await import('meshoptimizer');
    await MeshoptDecoder.ready;
    const bytes = new Uint8Array(count * stride);
    try {
      MeshoptDecoder.decodeGltfBuffer(bytes, count, stride, source, def.mode as string, def.filter as string);
    } catch {
      throw fault(`The meshopt data of ${field} is damaged.`);
    }
    return bytes;
  }

  private slice(field: string, def: Def): Uint8Array {
    const buffer = this.buffers.get(def.buffer) ?? this.readBuffer(def.buffer);
    this.buffers.set(def.buffer, buffer);
    const start = readInteger(`${field}.byteOffset`, def.byteOffset ?? 0, 0, MAX_BYTES);
    const end = start + readInteger(`${field}.byteLength`, def.byteLength, 0, MAX_BYTES);
    if (end <= buffer.length) return buffer.subarray(start, end);
    throw fault(`buffers[${def.buffer}] is cut short: it has ${buffer.length} bytes, and ${field} ends at ${end}.`);
  }

  private readBuffer(index: unknown): Uint8Array {
    const { uri } = this.get('buffers', index);
    if (uri === undefined && this.binaryChunk) return this.binaryChunk;
    if (typeof uri !== 'string') throw fault(`buffers[${index}] has no data.`);
    if (/^data:[^,]*;base64,/.test(uri)) return Buffer.from(uri.slice(uri.indexOf(',') + 1), 'base64');
    const relative = decodePath(uri).replaceAll('\\', '/');
    if (/^([a-z][\w+.-]*:|\/)/i.test(relative)) {
      const remedy = 'Nothing is fetched: put it beside the file and give its relative path, or export a .glb.';
      throw fault(`buffers[${index}] is at ${describe(uri)}. ${remedy}`);
    }
    const path = join(dirname(this.paths[0]), relative);
    const stats = withFile('read', path, () => statSync(path));
    if (!stats.isFile()) throw new CairnError('file-error', `Cannot read ${path}: it is not a file.`);
    this.spend(stats.size);
    this.workLeft += WORK_PER_BYTE * stats.size;
    this.paths.push(path);
    return readWhole('The buffer', path, MAX_BYTES);
  }

  private spend(bytes: number): void {
    this.bytesLeft -= bytes;
    if (this.bytesLeft < 0) throw new CairnError('limit-exceeded', 'The buffers hold more than 1 GiB, unpacked.');
  }
}
