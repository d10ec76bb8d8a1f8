// From a glTF scene to a level. All is planned and counted before the first mesh is decoded.
import { MAX_TRIANGLES } from '../engine/shapes/definitions/mesh.js';
import { CairnError } from '../errors.js';
import { copyData, isRecord } from '../replay/plain-data.js';
import { type GeometryOptions, readPosition, readQuaternion } from '../world/body/options.js';
import type { Level, LevelNode } from '../world/level.js';
import { World } from '../world/world.js';
import { Accessors } from './accessors.js';
import { DRACO, fault, GltfFile, MESHOPT } from './gltf-file.js';
import { assertMatches, chooseKinds, type Kind, matches, type Rule } from './kinds.js';
import { IDENTITY, type Matrix, multiply, rotationOf, undoPose } from './matrix.js';
import { Meshes } from './meshes.js';
import { assertInstalled, type Need } from './packages.js';
import {
  blame,
  countInstances,
  labelOf,
  MAX_NODES,
  nodesOfScene,
  placesOf,
  readNodes,
  type SceneNode,
  tooManyNodes,
} from './scene.js';
import { Shapes } from './shapes.js';
import { joined, moved, onGrid, type Triangles } from './triangles.js';

export interface ImportOptions {
  /** The last that matches a node holds. */
  readonly rules: readonly Rule[];
  /** For the nodes that nothing else decides. */
  readonly others: Kind;
  /** Patterns of nodes that take in the geometries of their descendants. */
  readonly join: readonly string[];
  readonly maxPieces: number;
  readonly scene?: string;
  /** The most that the level's JSON may take. */
  readonly maxBytes: number;
}

export interface Imported {
  readonly level: Level;
  /** What the user may not expect. */
  readonly notes: readonly string[];
  /** The files that were read. */
  readonly paths: readonly string[];
}

/** Meshes that become one shape, or one set of pieces. */
interface Solid {
  readonly node: SceneNode;
  readonly kind: Kind;
  /** Each mesh's node, and the map from it to the solid's frame. */
  readonly parts: readonly { readonly node: SceneNode; readonly matrix: Matrix }[];
  /** Equal for solids of the same triangles. */
  readonly key: string;
  /** From the solid's frame to the body's. */
  readonly matrix: Matrix;
}

/** A node of the level whose collider is yet to be made. */
interface Plan {
  readonly source: SceneNode;
  readonly node: LevelNode;
  readonly solids: Solid[];
}

/** Those of hulls and pieces, which are read but not kept. */
const MAX_HULL_TRIANGLES = 4_000_000;
const REMEDY = 'Leave out what needs no collision, or give it simpler meshes.';

/** Equal for matrices that differ by no more than the noise of 32-bit floats. */
function keyOfMatrix(matrix: Matrix): string {
  const size = Math.fround(Math.max(...matrix.slice(0, 12).map(Math.abs)));
  let unit = 1;
  while (unit < size / 1.5 && unit < Number.MAX_VALUE) unit *= 2;
  while (unit > size * 1.5 && size > 0) unit /= 2;
  return `${unit} ${matrix.map((value, at) => onGrid(at < 12 ? value / unit : value / 4)).join(' ')}`;
}

class Import {
  readonly notes: string[] = [];
  readonly colliders: GeometryOptions[][] = [];
  private readonly file: GltfFile;
  private readonly options: ImportOptions;
  private readonly accessors: Accessors;
  private readonly meshes: Meshes;
  private readonly shapes: Shapes;
  private readonly nodes: SceneNode[];
  private readonly kinds: Map<SceneNode, Kind>;
  private readonly colliderOfText = new Map<string, number>();
  private readonly numbers = new Map<string, string>();
  private bytes = 0;

  constructor(file: GltfFile, options: ImportOptions) {
    const all = readNodes(file);
    this.file = file;
    this.options = options;
    this.accessors = new Accessors(file);
    this.meshes = new Meshes(file, this.accessors, all);
    this.shapes = new Shapes(options.maxPieces);
    this.nodes = nodesOfScene(file, all, options.scene);
    this.kinds = chooseKinds(this.nodes, options.rules, options.others);
    for (const pattern of options.join) assertMatches('join', pattern, this.nodes);
  }

  async run(): Promise<LevelNode[]> {
    assertInstalled(this.needs());
    const plans = await this.plan();
    const keys = plans.map(({ solids }) => solids.map((s) => `${s.kind} ${s.key} ${keyOfMatrix(s.matrix)}`).join());
    this.countTriangles(new Map(plans.map((plan, index) => [keys[index], plan])).values());
    const colliderOfKey = new Map<string, number | undefined>([['', undefined]]);
    const nodes: LevelNode[] = [];
    for (const [index, plan] of plans.entries()) {
      if (!colliderOfKey.has(keys[index])) colliderOfKey.set(keys[index], await this.colliderOf(plan));
      nodes.push({ ...plan.node, collider: colliderOfKey.get(keys[index]) });
    }
    return nodes;
  }

  private needs(): Need[] {
    const used = [...this.file.list('extensionsUsed'), ...this.file.list('extensionsRequired')];
    const needs: Need[] = ['core'];
    if (used.includes(DRACO)) needs.push('draco');
    if (MESHOPT.some((name) => used.includes(name))) needs.push('meshopt');
    if ([...this.kinds.values()].includes('pieces')) needs.push('pieces');
    return needs;
  }

  /** The children that only hold a node's triangles, as quantisers and exporters make them: unnamed leaves, none a copy. */
  private partsOf(node: SceneNode): SceneNode[] {
    if (!node.name || countInstances(this.accessors, node) !== undefined || this.meshes.isSkinned(node)) return [];
    const parts = node.children.filter(
      (child) =>
        !child.name &&
        child.children.length === 0 &&
        child.def.mesh !== undefined &&
        [child.def.extras, child.def.skin, child.def.extensions].every((value) => value === undefined),
    );
    return new Set(parts.map(({ def }) => def.mesh)).size === parts.length ? parts : [];
  }

  private async plan(): Promise<Plan[]> {
    const plans: Plan[] = [];
    const taken = new Set<SceneNode>();
    const names = new Map<SceneNode | undefined, string>();
    /** For a joined node and its descendants, the plan that takes their solids. */
    const owners = new Map<SceneNode | undefined, Plan | undefined>();
    let count = 0;
    for (const source of this.nodes) {
      const kind = this.kinds.get(source) as Kind;
      const name = source.name || names.get(source.parent) || '';
      names.set(source, name);
      owners.set(source, owners.get(source.parent));
      if (kind === 'ignore' || taken.has(source)) continue;
      try {
        const instances = countInstances(this.accessors, source);
        count += instances ?? 1;
        if (count > MAX_NODES) throw tooManyNodes();
        const children = this.partsOf(source);
        for (const child of children) taken.add(child);
        const parts = [
          { node: source, matrix: IDENTITY },
          ...children.map((node) => ({ node, matrix: node.local })),
        ].filter(({ node }) => kind !== 'empty' && node.def.mesh !== undefined);
        if (parts.length > 0) this.file.get('nodes', source.index);
        const key = this.numberOf(parts.map(({ node, matrix }) => `${this.meshes.keyOf(node)} ${matrix}`).join());
        const isSkinned = parts.length > 0 && this.meshes.isSkinned(source);
        for (const { world, scale } of await placesOf(this.accessors, source)) {
          const joinedTo = owners.get(source);
          const plan = joinedTo ?? { source, node: this.nodeOf(source, name, world, scale), solids: [] };
          const matrix = multiply(undoPose(plan.node.position, plan.node.rotation), isSkinned ? IDENTITY : world);
          if (parts.length > 0) plan.solids.push({ node: source, kind, parts, key, matrix });
          if (!joinedTo) plans.push(plan);
          else if (parts.length === 0)
            plans.push({ source, node: this.nodeOf(source, name, world, scale), solids: [] });
        }
        const isJoined = this.options.join.some((pattern) => matches(pattern, source.name));
        if (isJoined && instances === undefined && !owners.get(source)) owners.set(source, plans.at(-1));
      } catch (error) {
        throw blame(labelOf(source), error);
      }
    }
    return plans;
  }

  /** A short stand-in for a long key. */
  private numberOf(key: string): string {
    if (!this.numbers.has(key)) this.numbers.set(key, `${this.numbers.size}`);
    return this.numbers.get(key) as string;
  }

  private nodeOf({ def }: SceneNode, name: string, world: Matrix, ownScale: readonly number[]): LevelNode {
    if (!world.every((value) => Math.abs(value) < 1e30)) throw fault('Its transform is too large.');
    const position = readPosition('position', world.slice(12, 15));
    const rotation = readQuaternion('rotation', rotationOf(world, ownScale));
    const rest = multiply(undoPose(position, rotation), world);
    const scale = [rest[0], rest[5], rest[10]].map(onGrid);
    const node = {
      name,
      position,
      rotation,
      scale: scale.every((factor) => factor === 1) ? undefined : scale,
      extras: isRecord(def.extras) && Object.keys(def.extras).length > 0 ? def.extras : undefined,
    };
    // At the depth that they will have in a config.
    if (node.extras) copyData('level', { nodes: [{ extras: node.extras }] });
    this.spend(JSON.stringify(node));
    return node;
  }

  private countTriangles(plans: Iterable<Plan>): void {
    const cut = new Set<string>();
    const meshes = { name: 'meshes', count: 0, max: MAX_TRIANGLES };
    const hulls = { name: 'hulls and pieces', count: 0, max: MAX_HULL_TRIANGLES };
    for (const { node, kind, key, parts } of [...plans].flatMap(({ solids }) => solids)) {
      if (kind === 'pieces' && cut.size === cut.add(key).size) continue;
      const budget = kind === 'hull' || kind === 'pieces' ? hulls : meshes;
      try {
        for (const part of parts)
          budget.count += this.meshes.countTriangles(part.node) * (kind === 'two-sided' ? 2 : 1);
        if (budget.count <= budget.max) continue;
        const message = `With it, the level's ${budget.name} take more than ${budget.max} triangles. ${REMEDY}`;
        throw new CairnError('limit-exceeded', message);
      } catch (error) {
        throw blame(labelOf(node), error);
      }
    }
  }

  private async colliderOf({ source, solids }: Plan): Promise<number | undefined> {
    const geometries: GeometryOptions[] = [];
    let culprit = source;
    try {
      for (const { node, kind, parts, key, matrix } of solids) {
        culprit = node;
        const read = async (): Promise<Triangles> => {
          const all: Triangles[] = [];
          for (const part of parts) all.push(moved(part.matrix, await this.meshes.read(part.node)));
          return joined(all);
        };
        const { shapes, note } = await this.shapes.make(kind, key, read, matrix);
        if (note) this.notes.push(`${labelOf(node)} ${note}.`);
        for (const shape of shapes) geometries.push({ shape });
      }
      if (geometries.length === 0) return undefined;
      culprit = source;
      const text = JSON.stringify(geometries);
      if (!this.colliderOfText.has(text)) {
        this.spend(text);
        new World().createBody({ type: 'static', geometries: JSON.parse(text) });
        this.colliderOfText.set(text, this.colliders.push(geometries) - 1);
      }
      return this.colliderOfText.get(text);
    } catch (error) {
      throw blame(labelOf(culprit), error);
    }
  }

  private spend(text: string): void {
    // With room for a comma, a new line and a node's `collider`.
    this.bytes += Buffer.byteLength(text) + 24;
    const { maxBytes } = this.options;
    if (this.bytes <= maxBytes) return;
    const message = `With it, the level takes more than the ${maxBytes / 0x10_0000} MiB of a config. ${REMEDY}`;
    throw new CairnError('limit-exceeded', message);
  }
}

export async function importLevel(path: string, options: ImportOptions): Promise<Imported> {
  try {
    const file = new GltfFile(path);
    const work = new Import(file, options);
    const nodes = await work.run();
    if (nodes.length === 0) throw fault('The scene has no nodes, or all are left out.');
    const notes = [...new Set(work.notes)];
    const scenes = file.list('scenes').length;
    if (scenes > 1 && options.scene === undefined)
      notes.push(`The file has ${scenes} scenes, and its default one was taken. Add --scene for another.`);
    if (work.colliders.length === 0) notes.push('No node has a collider.');
    return { level: { nodes, colliders: work.colliders }, notes, paths: file.paths };
  } catch (error) {
    const namesFile = error instanceof CairnError && error.message.startsWith(`Cannot read ${path}:`);
    throw namesFile ? error : blame(`Cannot import ${path}`, error);
  }
}
