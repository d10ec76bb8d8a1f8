// The tree of nodes: their names, their places in the world, and their instances.
import { CairnError, describe } from '../errors.js';
import { invalid, readComponents, readNumber } from '../world/input.js';
import type { Accessors } from './accessors.js';
import { type Def, extensionOf, fault, type GltfFile, INSTANCING, readDef, readList } from './gltf-file.js';
import { compose, IDENTITY, type Matrix, multiply } from './matrix.js';

export interface SceneNode {
  readonly index: number;
  readonly def: Def;
  /** Its own, which may be empty. */
  readonly name: string;
  readonly parent: SceneNode | undefined;
  readonly children: SceneNode[];
  /** In its parent's frame. */
  readonly local: Matrix;
  readonly world: Matrix;
  readonly scale: readonly number[];
}

/** As many as a world has bodies. */
export const MAX_NODES = 0x2_0000;

export function tooManyNodes(): CairnError {
  return new CairnError('limit-exceeded', `The scene has more than ${MAX_NODES} nodes and instances.`);
}

function nameOf(def: unknown): string {
  const name = (def as Def | undefined)?.name;
  return typeof name === 'string' ? name : '';
}

export function labelOf({ index, name, parent }: Pick<SceneNode, 'index' | 'name' | 'parent'>): string {
  if (name) return `Node ${describe(name)}`;
  return parent?.name ? `Node ${index} in ${describe(parent.name)}` : `Node ${index}`;
}

/** An error with the place that it came from before its message. */
export function blame(place: string, error: unknown): unknown {
  if (!(error instanceof CairnError)) return error;
  return new CairnError(error.code, `${place}: ${error.message}`, { cause: error.cause });
}

function readTransform(def: Def): { local: Matrix; scale: number[] } {
  if (def.matrix !== undefined) {
    const local = readList('matrix', def.matrix).map((value, at) => readNumber(`matrix[${at}]`, value));
    if (local.length !== 16) throw invalid('matrix', def.matrix, 'an array of 16');
    return { local: local.map((value, at) => (at % 4 === 3 ? IDENTITY[at] : value)), scale: [1, 1, 1] };
  }
  const position = readComponents('translation', def.translation ?? [0, 0, 0], 3);
  const rotation = readComponents('rotation', def.rotation ?? [0, 0, 0, 1], 4);
  const scale = readComponents('scale', def.scale ?? [1, 1, 1], 3);
  if (rotation.every((part) => part === 0)) throw fault('Its rotation is all zeros.');
  return { local: compose(position, rotation, scale), scale };
}

/** Every node of the file, by its index: a skin's joints need not be in the scene. */
export function readNodes(file: GltfFile): SceneNode[] {
  const defs = file.list('nodes');
  if (defs.length > MAX_NODES) throw tooManyNodes();
  const labelAt = (index: number): string => labelOf({ index, name: nameOf(defs[index]), parent: undefined });
  const parents = new Map<number, number>();
  const children = defs.map((def, index) => {
    try {
      return (readList('children', readDef('It', def).children) as number[]).map((child) => {
        if (!Number.isInteger(child) || !(child in defs)) file.get('nodes', child);
        if (parents.has(child)) throw fault(`Its child ${describe(nameOf(defs[child]) || child)} is already a child.`);
        parents.set(child, index);
        return child;
      });
    } catch (error) {
      throw blame(labelAt(index), error);
    }
  });

  const nodes: SceneNode[] = new Array(defs.length);
  const queue = [...defs.keys()].filter((index) => !parents.has(index));
  for (const index of queue) {
    const [def, parent] = [defs[index] as Def, nodes[parents.get(index) ?? -1]];
    try {
      const { local, scale } = readTransform(def);
      const world = parent ? multiply(parent.world, local) : local;
      nodes[index] = { index, def, name: nameOf(def), parent, children: [], local, world, scale };
    } catch (error) {
      throw blame(labelAt(index), error);
    }
    parent?.children.push(nodes[index]);
    for (const child of children[index]) queue.push(child);
  }
  if (queue.length === defs.length) return nodes;
  // What no root leads to is in a cycle or under one.
  let inCycle = nodes.findIndex((node) => !node);
  for (let step = 0; step < defs.length; step++) inCycle = parents.get(inCycle) as number;
  throw blame(labelAt(inCycle), fault('It is its own ancestor.'));
}

/** The nodes of a scene, each before its children. `choice` is a name or an index; the default is the file's. */
export function nodesOfScene(file: GltfFile, nodes: readonly SceneNode[], choice?: string): SceneNode[] {
  const names = file.list('scenes').map(nameOf);
  let index = file.json.scene ?? 0;
  if (choice !== undefined) {
    index = names.includes(choice) ? names.indexOf(choice) : names.findIndex((_, at) => `${at}` === choice);
    const known = names.slice(0, 20).map((name, at) => (name ? describe(name) : at));
    if (index === -1) throw fault(`It has no scene ${describe(choice)}. It has: ${known.join(', ') || 'none'}.`);
  }
  const roots =
    names.length === 0
      ? nodes.filter(({ parent }) => !parent)
      : readList('nodes', file.get('scenes', index).nodes).map((root) => {
          if (!Number.isInteger(root) || !nodes[root as number]) file.get('nodes', root);
          return nodes[root as number];
        });
  // Some exporters list children among the roots too.
  const found = new Set<SceneNode>();
  const stack = [...roots.filter(({ parent }) => !parent), ...roots.filter(({ parent }) => parent)].reverse();
  for (let node = stack.pop(); node; node = stack.pop()) {
    if (found.has(node)) continue;
    found.add(node);
    for (let at = node.children.length - 1; at >= 0; at--) stack.push(node.children[at]);
  }
  return [...found];
}

function instancingOf({ def }: SceneNode): Def | undefined {
  const instancing = def.mesh === undefined ? undefined : extensionOf(def, INSTANCING);
  return instancing && readDef(`${INSTANCING}.attributes`, instancing.attributes);
}

/** Undefined for a node that is not instanced. */
export function countInstances(accessors: Accessors, node: SceneNode): number | undefined {
  const counts = new Set(Object.values(instancingOf(node) ?? {}).map((index) => accessors.countOf(index)));
  if (counts.size > 1) throw fault('The attributes of its instances differ in length.');
  return [...counts][0];
}

/** Where the node's mesh is in the world: once, or once for each instance. */
export async function placesOf(accessors: Accessors, node: SceneNode): Promise<Pick<SceneNode, 'world' | 'scale'>[]> {
  const length = countInstances(accessors, node);
  if (length === undefined) return [node];
  const column = async (name: string, fallback: number[]): Promise<(instance: number) => number[]> => {
    const [index, width] = [instancingOf(node)?.[name], fallback.length];
    if (index === undefined) return () => fallback;
    const numbers = await accessors.read(index, width === 3 ? 'VEC3' : 'VEC4');
    return (instance) => [...numbers.subarray(width * instance, width * (instance + 1))];
  };
  const translation = await column('TRANSLATION', [0, 0, 0]);
  const rotation = await column('ROTATION', [0, 0, 0, 1]);
  const scale = await column('SCALE', [1, 1, 1]);
  return Array.from({ length }, (_, at) => {
    const own = readTransform({ translation: translation(at), rotation: rotation(at), scale: scale(at) });
    return { world: multiply(node.world, own.local), scale: own.scale };
  });
}
