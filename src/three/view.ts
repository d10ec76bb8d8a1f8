import {
  type BufferGeometry,
  Group,
  type Intersection,
  type Material,
  Matrix4,
  MeshStandardMaterial,
  type Object3D,
  Quaternion,
  Vector3,
} from 'three';
import { CairnError, type ReadonlyBody, type ReadonlyGeometry, type ReadonlyWorld } from '../index.js';
import { BodyTracker, type Session } from '../net/index.js';
import { Batch, batchKeyOf, type Look, type Part } from './batch.js';
import { meshesUnder } from './meshes.js';
import { keyOf, scaleOf, triangulate } from './shapes.js';

/** What a view can show: a world, a simulation, a playback, a session or a host. */
export type ViewSource =
  ReadonlyWorld | Record<'world', ReadonlyWorld> | Record<'simulation', Record<'world', ReadonlyWorld>>;

/** How bodies look. The functions are asked when a body appears, and when its geometries change. */
export interface SceneViewOptions {
  /**
   * A body's model, whose visible meshes are instanced, so many bodies may share it. Its scale counts, but not its
   * position or rotation. `null` draws nothing. Default, and for `undefined`: the body's shapes.
   */
  readonly model?: (body: ReadonlyBody) => Object3D | null | undefined;
  /** The material of a shape. `null` draws nothing. Default, and for `undefined`: a plain one, and none for a sensor. */
  readonly material?: (geometry: ReadonlyGeometry) => Material | null | undefined;
  /** Seconds over which a session's corrections fade, up to 10. Default 0.1. */
  readonly smoothing?: number;
}

interface Drawn {
  readonly parts: Part[];
  /** Where its pose starts in the buffers. */
  at: number;
}

const POSE_WIDTH = 7;
const UNIT = new Vector3(1, 1, 1);
const [position, rotation, bodyMatrix] = [new Vector3(), new Quaternion(), new Matrix4()];

/** Keeps three.js meshes in step with a world's bodies. It only reads its source, which you step or update. */
export class SceneView {
  /** Add it to your scene. Its children are the view's own. */
  readonly root: Group = new Group();

  readonly #world: ReadonlyWorld;
  readonly #session: Pick<Session, 'readPoses'> | undefined;
  readonly #options: SceneViewOptions;
  readonly #poseOptions: { smoothing: number };
  #tracker: BodyTracker;
  /** Kept until each is built, so that none is lost if a function of the options throws. */
  readonly #unbuilt = new Set<number>();
  readonly #drawn = new Map<number, Drawn>();
  readonly #batches = new Map<string, Batch>();
  readonly #shapes = new Map<unknown, BufferGeometry>();
  #plain: Record<'moving' | 'fixed', Material> | undefined;
  // What a frame walks. These are listed again when a body has come or gone.
  #isListed = true;
  #ids: number[] = [];
  #parts: Part[][] = [];
  #batchList: Batch[] = [];
  #poses = new Float64Array(0);
  /** The poses that the instances have. */
  #written = new Float64Array(0);

  /** It makes nothing until the first `update`. */
  constructor(source: ViewSource, options: SceneViewOptions = {}) {
    const given = source as Partial<Session> & Partial<Record<'world', ReadonlyWorld>>;
    this.#world = given?.world ?? given?.simulation?.world ?? (source as ReadonlyWorld);
    if (typeof this.#world?.readPoses !== 'function')
      throw new CairnError(
        'invalid-argument',
        'source must be a world, a simulation, a playback, a session or a host.',
      );
    this.#session = given.simulation && given.readPoses ? (given as Session) : undefined;
    this.#options = readViewOptions(options);
    this.#poseOptions = { smoothing: options.smoothing ?? 0.1 };
    this.#tracker = new BodyTracker(this.#world);
  }

  /**
   * Call it once a frame, after the source has been stepped and before you render.
   * @param alpha Blends from the tick before (0) to this one (1, the default). A session has its own.
   */
  update(alpha = 1): void {
    const { created, removed } = this.#tracker.take();
    if (created.length + removed.length > 0 || !this.#isListed) this.#follow(created, removed);
    if (this.#session) this.#session.readPoses(this.#ids, this.#poses, this.#poseOptions);
    else this.#world.readPoses(this.#ids, this.#poses, alpha);
    for (let index = 0; index < this.#parts.length; index++) this.#move(this.#parts[index], POSE_WIDTH * index);
    for (let index = 0; index < this.#batchList.length; index++) this.#batchList[index].flush();
  }

  /** Gives an object of yours the position and rotation at which a body was last drawn. False if it is gone or disabled. */
  place(object: Object3D, id: number): boolean {
    const at = this.#drawn.get(id)?.at ?? -1;
    if (at < 0) return false;
    object.position.fromArray(this.#poses, at);
    object.quaternion.fromArray(this.#poses, at + 3);
    return true;
  }

  /** The id of the body that a `Raycaster` has hit, or `undefined` if the hit is not on this view. */
  bodyAt(hit: Pick<Intersection, 'object' | 'instanceId'>): number | undefined {
    return this.#batchList.find(({ mesh }) => mesh === hit.object)?.parts[hit.instanceId ?? -1]?.body;
  }

  /** Frees all that the view made, and nothing that it was given. Another `update` builds everything anew. */
  dispose(): void {
    for (const id of this.#drawn.keys()) this.#drop(id);
    this.#unbuilt.clear();
    this.#list();
    for (const material of Object.values(this.#plain ?? {})) material.dispose();
    this.#plain = undefined;
    this.#tracker = new BodyTracker(this.#world);
  }

  #follow(created: readonly number[], removed: readonly number[]): void {
    this.#isListed = false;
    for (const id of removed) this.#drop(id);
    for (const id of created) this.#unbuilt.add(id);
    for (const id of this.#unbuilt) {
      const body = this.#world.getBody(id) as ReadonlyBody;
      // The bodies of revision 1 have no `isEnabled`.
      if (body.isEnabled !== false) this.#build(body);
      this.#unbuilt.delete(id);
    }
    this.#list();
  }

  #build(body: ReadonlyBody): void {
    const looks = this.#looksOf(body);
    const parts = looks.map(({ mesh, matrix }) => this.#batchFor(mesh, matrix.determinant() < 0).add(body.id, matrix));
    this.#drawn.set(body.id, { parts, at: -1 });
  }

  #drop(id: number): void {
    for (const part of this.#drawn.get(id)?.parts ?? []) part.batch.remove(part);
    this.#drawn.delete(id);
    this.#unbuilt.delete(id);
  }

  #looksOf(body: ReadonlyBody): { mesh: Look; matrix: Matrix4 }[] {
    const model = this.#options.model?.(body);
    if (model !== undefined) return model === null ? [] : meshesUnder('A model', model, 'traverseVisible');
    return body.geometries.flatMap((part) => {
      const material = this.#materialOf(part);
      if (!material) return [];
      const { shape } = part;
      const key = keyOf(shape);
      const geometry = this.#shapes.get(key) ?? triangulate(shape);
      this.#shapes.set(key, geometry);
      const { x, y, z, w } = part.rotation;
      const matrix = new Matrix4().compose(position.copy(part.position), rotation.set(x, y, z, w), scaleOf(shape));
      return { mesh: { geometry, material, castShadow: true, receiveShadow: true, renderOrder: 0 }, matrix };
    });
  }

  #materialOf(geometry: ReadonlyGeometry): Material | null {
    const given = this.#options.material?.(geometry);
    if (given && given.isMaterial !== true)
      throw new CairnError('invalid-argument', `material must give a Material, but gave a ${typeof given}.`);
    if (given !== undefined) return given;
    if (geometry.sensor) return null;
    this.#plain ??= {
      moving: new MeshStandardMaterial({ color: '#e0913d' }),
      fixed: new MeshStandardMaterial({ color: '#9aa1ab' }),
    };
    return geometry.body.type === 'static' ? this.#plain.fixed : this.#plain.moving;
  }

  #batchFor(look: Look, isMirrored: boolean): Batch {
    const key = batchKeyOf(look, isMirrored);
    const batch = this.#batches.get(key) ?? new Batch(look, isMirrored, this.root);
    this.#batches.set(key, batch);
    return batch;
  }

  /** What has fallen out of use is freed only here, so a body that a rollback makes again keeps its GPU buffers. */
  #list(): void {
    const used = new Set<BufferGeometry>();
    for (const [key, batch] of this.#batches) {
      if (batch.parts.length > 0) used.add(batch.mesh.geometry);
      else if (this.#batches.delete(key)) batch.dispose();
    }
    for (const [key, geometry] of this.#shapes) if (!used.has(geometry) && this.#shapes.delete(key)) geometry.dispose();
    this.#batchList = [...this.#batches.values()];

    const size = POSE_WIDTH * this.#drawn.size;
    if (size > this.#poses.length) {
      const written = new Float64Array(2 * size);
      written.set(this.#written);
      this.#written = written;
      this.#poses = new Float64Array(2 * size);
    }
    let index = 0;
    for (const [id, drawn] of this.#drawn) {
      const at = POSE_WIDTH * index;
      // The map keeps its order, so a body only ever moves down, and new ones come last.
      if (drawn.at < 0) this.#written[at] = Number.NaN;
      else if (drawn.at !== at) this.#written.copyWithin(at, drawn.at, drawn.at + POSE_WIDTH);
      drawn.at = at;
      this.#ids[index] = id;
      this.#parts[index++] = drawn.parts;
    }
    this.#ids.length = this.#parts.length = index;
    this.#isListed = true;
  }

  #move(parts: readonly Part[], at: number): void {
    const poses = this.#poses;
    const written = this.#written;
    let hasMoved = false;
    for (let index = at; index < at + POSE_WIDTH; index++) {
      if (written[index] !== poses[index]) hasMoved = true;
      written[index] = poses[index];
    }
    if (!hasMoved) return;
    bodyMatrix.compose(position.fromArray(poses, at), rotation.fromArray(poses, at + 3), UNIT);
    for (let index = 0; index < parts.length; index++) parts[index].batch.move(parts[index], bodyMatrix);
  }
}

function readViewOptions(options: SceneViewOptions): SceneViewOptions {
  if (typeof options !== 'object' || !options) throw new CairnError('invalid-argument', 'options must be an object.');
  const { model, material, smoothing = 0, ...others } = options;
  const [other] = Object.keys(others);
  if (other !== undefined) {
    const message = `A view has no option ${JSON.stringify(other)}. It takes: model, material, smoothing.`;
    throw new CairnError('unknown-option', message);
  }
  for (const [name, value] of Object.entries({ model, material }))
    if (value !== undefined && typeof value !== 'function')
      throw new CairnError('invalid-argument', `${name} must be a function that gives one.`);
  if (typeof smoothing !== 'number' || !(smoothing >= 0 && smoothing <= 10))
    throw new CairnError('out-of-range', `smoothing must be a number from 0 to 10, but is ${String(smoothing)}.`);
  return { model, material };
}
