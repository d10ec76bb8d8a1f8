// Hulls, meshes and height fields in a replay. Their data is defined once, and commands and pages name it.
import { HEIGHTS_START } from '../../engine/shapes/definitions/height-field.js';
import { splitMeshData } from '../../engine/shapes/definitions/mesh.js';
import { CairnError, describe } from '../../errors.js';
import { FIXED_ONE } from '../../fixed/rounding.js';
import { fromBase64, toBase64 } from '../../state/base64.js';
import { ByteWriter } from '../../state/bytes.js';
import { digestOf, digestToHex } from '../../state/digest.js';
import { decodeValues, writeValues } from '../../state/snapshot.js';
import { damagedReplay } from '../format.js';
import { isRecord } from '../plain-data.js';
import type { Definition, Definitions } from './dictionary.js';

const PREFIX = 'shape/';

export function shapeName(digest: readonly number[]): string {
  return PREFIX + digestToHex(digest);
}

export function isShapeName(name: string): boolean {
  return name.startsWith(PREFIX);
}

export function defineShape(name: string, data: Float64Array): Definition {
  const writer = new ByteWriter();
  writeValues(writer, data);
  return [name, toBase64(writer.toBytes())];
}

export function shapeDataIn([name, text]: Definition): Float64Array {
  try {
    const data = decodeValues(fromBase64(text) ?? new Uint8Array(0));
    if (shapeName(digestOf(data)) === name) return data;
  } catch (error) {
    if (!(error instanceof CairnError)) throw error;
  }
  throw damagedReplay(`the data of ${describe(name)} is damaged`);
}

export function findShape(definitions: Definitions, name: string): Definition {
  const definition = isShapeName(name) ? definitions.get(name) : undefined;
  if (!definition)
    throw new CairnError('invalid-replay', `it names the shape ${describe(name)}, which is not defined.`);
  return definition;
}

type Geometry = Record<string, unknown> & { readonly shape: Record<string, unknown> };

/** Commands with `change` made to the options of each geometry. They may come from a file, and be malformed. */
export function mapGeometries(commands: unknown, change: (geometry: Geometry) => object): unknown {
  if (!Array.isArray(commands)) return commands;
  const map = (given: unknown): unknown =>
    isRecord(given) && isRecord(given.shape) ? change(given as Geometry) : given;
  return commands.map((command) => {
    const options: unknown = command?.options;
    if (!isRecord(options)) return command;
    const { geometries } = options;
    return {
      ...command,
      options: Array.isArray(geometries) ? { ...options, geometries: geometries.map(map) } : map(options),
    };
  });
}

/** Commands as they were given. A shape is unpacked only when it is read, and then once for all that name it. */
export function resolveShapes(commands: unknown, definitions: Definitions): unknown {
  return mapGeometries(commands, (geometry) => {
    const { type, data } = geometry.shape;
    if (typeof data !== 'string') return geometry;
    const definition = findShape(definitions, data);
    return Object.defineProperty({ ...geometry }, 'shape', {
      enumerable: true,
      get: () => optionsOf(type, definition),
    });
  });
}

const unpacked = new WeakMap<Definition, { readonly type: unknown }>();

function optionsOf(type: unknown, definition: Definition): object {
  const known = unpacked.get(definition);
  if (known && known.type === type) return known;
  const options = { type, ...describeData(type, shapeDataIn(definition)) };
  unpacked.set(definition, options);
  return options;
}

/** It builds no shape, which is for the engine of the replay's revision to do. */
function describeData(type: unknown, data: Float64Array): object {
  const metres = (values: Float64Array): number[] => Array.from(values, (value) => value / FIXED_ONE);
  if (type === 'mesh') {
    const { vertices, indices } = splitMeshData(data);
    return { vertices: metres(vertices), indices: Array.from(indices) };
  }
  if (type !== 'heightfield') return { points: metres(data) };
  const [rows, columns, cellSize] = data;
  return { rows, columns, heights: metres(data.subarray(HEIGHTS_START)), cellSize: cellSize / FIXED_ONE };
}
