// Writes glTF files by hand, and reads them a second way, with three.js.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Matrix4, Quaternion, Vector3 } from 'three';
import { GLTFLoader } from 'three/examples/jsm/loaders/GLTFLoader.js';
import { expect } from 'vitest';
import { importLevel } from '../../src/levels/import-level.js';

const COMPONENT_TYPES = { Int8: 5120, Uint8: 5121, Int16: 5122, Uint16: 5123, Uint32: 5125, Float32: 5126 };
const WIDTHS = { SCALAR: 1, VEC3: 3, VEC4: 4, MAT4: 16 };

/** A solid from z = 0 to 1, over an outline that runs counter-clockwise and is all in sight of its first corner. */
export function prism(outline) {
  const count = outline.length;
  const indices = outline.flatMap((_, at) => {
    const next = (at + 1) % count;
    const caps = at > 0 && next > 0 ? [0, next, at, count, count + at, count + next] : [];
    return [at, next, next + count, at, next + count, at + count, ...caps];
  });
  return { positions: [0, 1].flatMap((z) => outline.flatMap(([x, y]) => [x, y, z])), indices };
}

const pairs = (numbers) => numbers.flatMap((x, at) => (at % 2 ? [] : [[x, numbers[at + 1]]]));
export const CUBE = prism(pairs([0, 0, 1, 0, 1, 1, 0, 1]));
/** Its volume is 1.75 m³, and that of its hull 2.875. */
export const ELL = prism(pairs([0, 0, 2, 0, 2, 0.5, 0.5, 0.5, 0.5, 2, 0, 2]));
export const FLOOR = { positions: [-9, 0, -9, -9, 0, 9, 9, 0, 9, 9, 0, -9], indices: [0, 1, 2, 0, 2, 3] };

export class Gltf {
  json = { asset: { version: '2.0' }, nodes: [], meshes: [], accessors: [], bufferViews: [] };
  bytes = Buffer.alloc(0);

  view(array, more = {}) {
    const view = { buffer: 0, byteOffset: this.bytes.length, byteLength: array.byteLength, ...more };
    this.bytes = Buffer.concat([this.bytes, new Uint8Array(array.buffer), Buffer.alloc(-array.byteLength & 3)]);
    return this.json.bufferViews.push(view) - 1;
  }

  accessor(numbers, type = 'VEC3', more = {}) {
    const array = Array.isArray(numbers) ? new Float32Array(numbers) : numbers;
    const componentType = COMPONENT_TYPES[array.constructor.name.replace('Array', '')];
    const count = array.length / WIDTHS[type];
    const bound = (pick) => [0, 1, 2].map((axis) => pick(0, ...array.filter((_, at) => at % 3 === axis)));
    const bounds = type === 'VEC3' && { min: bound(Math.min), max: bound(Math.max) };
    return (
      this.json.accessors.push({ bufferView: this.view(array), type, componentType, count, ...bounds, ...more }) - 1
    );
  }

  primitive({ positions, indices = undefined, attributes = {}, ...more }) {
    return {
      attributes: { POSITION: typeof positions === 'number' ? positions : this.accessor(positions), ...attributes },
      indices: indices && this.accessor(new Uint16Array(indices), 'SCALAR'),
      ...more,
    };
  }

  mesh(...primitives) {
    return this.json.meshes.push({ primitives: primitives.map((given) => this.primitive(given)) }) - 1;
  }

  node(def) {
    return this.json.nodes.push(def) - 1;
  }

  whole(uri = undefined) {
    const children = new Set(this.json.nodes.flatMap((node) => node.children ?? []));
    const scenes = [{ nodes: [...this.json.nodes.keys()].filter((index) => !children.has(index)) }];
    return { scenes, buffers: [{ uri, byteLength: this.bytes.length }], ...this.json };
  }

  text(uri = `data:application/octet-stream;base64,${this.bytes.toString('base64')}`) {
    return JSON.stringify(this.whole(uri), null, 1);
  }

  glb(padding = 0x20) {
    const text = Buffer.from(JSON.stringify(this.whole()));
    const json = Buffer.concat([text, Buffer.alloc(4 + (-text.length & 3), padding)]);
    const words = (...numbers) => new Uint8Array(new Uint32Array(numbers).buffer);
    const start = words(0x46546c67, 2, 28 + json.length + this.bytes.length, json.length, 0x4e4f534a);
    return Buffer.concat([start, json, words(this.bytes.length, 0x4e4942), this.bytes]);
  }
}

/** A file with one node, named Rock. */
export function single(primitive = CUBE, node = {}) {
  const gltf = new Gltf();
  gltf.node({ name: 'Rock', mesh: gltf.mesh(primitive), ...node });
  return gltf;
}

/** Imports a `Gltf`, or a file's contents. `rules` is such as `{ 'Crate*': 'hull' }`. */
export function importerIn(folder) {
  return async (file, rules = {}, more = {}) => {
    const path = join(folder, 'level.glb');
    writeFileSync(path, file instanceof Gltf ? file.glb() : file);
    const { level, notes } = await importLevel(path, {
      rules: Object.entries(rules).map(([pattern, kind]) => ({ pattern, kind })),
      ...{ others: 'mesh', join: [], maxPieces: 16, maxBytes: 32 * 2 ** 20, ...more },
    });
    return { ...JSON.parse(JSON.stringify(level)), notes };
  };
}

const triples = (list) => Array.from({ length: list.length / 3 }, (_, at) => list.slice(3 * at, 3 * at + 3));

/** In the world, each as three Vector3s. */
export function trianglesOf({ nodes, colliders }) {
  return nodes.flatMap(({ position, rotation, collider }) =>
    (colliders[collider] ?? []).flatMap(({ shape }) => {
      const turn = new Quaternion(...rotation).normalize();
      const place = (point) => new Vector3(...point).applyQuaternion(turn).add(new Vector3(...position));
      const vertices = triples(shape.vertices).map(place);
      return triples(shape.indices.map((index) => vertices[index]));
    }),
  );
}

/** What three.js would draw, each wound counter-clockwise from its front. */
export async function drawnTriangles(glb) {
  const { scene } = await new GLTFLoader().parseAsync(Uint8Array.from(glb).buffer, '');
  scene.updateMatrixWorld(true);
  const triangles = [];
  scene.traverse((mesh) => {
    if (!mesh.isMesh) return;
    const { index, attributes } = mesh.geometry;
    const order = index ? [...index.array] : Array.from({ length: attributes.position.count }, (_, at) => at);
    for (let instance = 0; instance < (mesh.isInstancedMesh ? mesh.count : 1); instance++) {
      const matrix = new Matrix4();
      if (mesh.isInstancedMesh) mesh.getMatrixAt(instance, matrix);
      matrix.premultiply(mesh.matrixWorld);
      const corners = order.map((at) => mesh.getVertexPosition(at, new Vector3()).applyMatrix4(matrix));
      triangles.push(...triples(matrix.determinant() < 0 ? corners.reverse() : corners));
    }
  });
  return triangles;
}

/** The same triangles with the same fronts, in any order. */
export function expectSameTriangles(actual, expected, tolerance = 1e-4) {
  const isSame = (a, b) => [0, 1, 2].some((turn) => a.every((at, k) => at.distanceTo(b[(k + turn) % 3]) < tolerance));
  expect(expected.length).toBeGreaterThan(0);
  expect(actual).toHaveLength(expected.length);
  expect(expected.filter((a) => !actual.some((b) => isSame(a, b)))).toEqual([]);
}

/** Of a closed surface. It is negative if the fronts face inwards. */
export function volumeOf(triangles) {
  return triangles.reduce((sum, [a, b, c]) => sum + a.dot(b.clone().cross(c)) / 6, 0);
}

/** Draco's or meshopt's form of a .glb, by glTF-Transform's encoders. */
export async function compressed(glb, method) {
  const { NodeIO } = await import('@gltf-transform/core');
  const { EXTMeshoptCompression, KHRDracoMeshCompression } = await import('@gltf-transform/extensions');
  const { MeshoptEncoder } = await import('meshoptimizer');
  await MeshoptEncoder.ready;
  const [extension, dependencies] =
    method === 'draco'
      ? [
          KHRDracoMeshCompression,
          { 'draco3d.encoder': await (await import('draco3dgltf')).default.createEncoderModule() },
        ]
      : [EXTMeshoptCompression, { 'meshopt.encoder': MeshoptEncoder }];
  const io = new NodeIO().registerExtensions([extension]).registerDependencies(dependencies);
  const document = await io.readBinary(Uint8Array.from(glb));
  document.createExtension(extension).setRequired(true);
  return Buffer.from(await io.writeBinary(document));
}
