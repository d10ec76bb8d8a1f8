// Reads a world as the page needs it. What is read at every tick comes straight from the tables.
import { poseOf, Twist, twistOf } from '../../src/engine/bodies/motion.js';
import { VELOCITY_BITS } from '../../src/engine/constants.js';
import type { Shape } from '../../src/engine/shapes/shape.js';
import { BODY, DYNAMIC, STATIC } from '../../src/engine/tables.js';
import { Pose } from '../../src/fixed/pose.js';
import { QUATERNION_ONE } from '../../src/fixed/quaternion.js';
import { FIXED_ONE } from '../../src/fixed/rounding.js';
import type { Vector } from '../../src/fixed/vector.js';
import type { ReadonlyWorld } from '../../src/index.js';
import { hostOf } from '../../src/world/host.js';
import { type Layout, type Mark, MOTION_WIDTH, POSE_WIDTH, type SentFrame, type Triangles } from '../protocol.js';
import { readLayout, signatureOf } from './layout.js';
import { trianglesOf } from './triangles.js';

const VELOCITY_ONE = 2 ** VELOCITY_BITS;
const [pose, twist] = [new Pose(), new Twist()];

export function readMark(world: ReadonlyWorld): Mark {
  const { engine } = hostOf(world).core;
  const { data, stride, usedRows } = engine.bodies;
  const mark = { hash: world.hash(), total: 0, simulated: 0, merged: 0, grounded: 0 };
  for (let row = stride; row < usedRows * stride; row += stride) {
    if (data[row + BODY.id] === 0 || engine.typeOf(row) !== DYNAMIC) continue;
    mark.total++;
    if (engine.typeOf(engine.rootOf(row)) === STATIC) mark.grounded++;
    if (engine.rootOf(row) !== row) mark.merged++;
    else if (engine.awakeBodies.has(row)) mark.simulated++;
  }
  return mark;
}

function write(out: Float32Array | Float64Array, at: number, { x, y, z }: Vector, one: number): void {
  out[at] = x / one;
  out[at + 1] = y / one;
  out[at + 2] = z / one;
}

function readContacts(world: ReadonlyWorld): Float64Array {
  const values: number[] = [];
  for (const body of world.bodies()) {
    if (body.type !== 'dynamic') continue;
    for (const { otherBody, points, normal } of body.contacts) {
      if (otherBody.type === 'dynamic' && otherBody.id > body.id) continue;
      for (const { x, y, z } of points) values.push(x, y, z, normal.x, normal.y, normal.z);
    }
  }
  return Float64Array.from(values);
}

/** Takes frames of a world, and gives each layout and each mesh only when it is new. */
export class Capture {
  private readonly world: ReadonlyWorld;
  private readonly meshNames = new Set<string>();
  private signature: number[] = [];
  private layout!: Layout;

  constructor(world: ReadonlyWorld) {
    this.world = world;
  }

  frame(index: number, hasContacts: boolean, newMeshes: Map<string, Triangles>): SentFrame {
    const { engine } = hostOf(this.world).core;
    const signature = signatureOf(engine);
    const isNew = signature.length !== this.signature.length || signature.some((one, at) => one !== this.signature[at]);
    if (isNew) this.layout = readLayout(this.world, (shape) => this.nameMesh(shape, newMeshes));
    this.signature = signature;

    const { bodies, slots } = this.layout;
    const poses = new Float64Array(POSE_WIDTH * bodies.length);
    const motions = new Float32Array(MOTION_WIDTH * bodies.length);
    const [roots, awake] = [new Int32Array(bodies.length), new Uint8Array(bodies.length)];
    bodies.forEach(({ id }, slot) => {
      const row = engine.bodies.find(id);
      const root = engine.rootOf(row);
      const { position, rotation } = poseOf(pose, engine, row);
      write(poses, POSE_WIDTH * slot, position, FIXED_ONE);
      write(poses, POSE_WIDTH * slot + 3, rotation, QUATERNION_ONE);
      poses[POSE_WIDTH * slot + 6] = rotation.w / QUATERNION_ONE;
      roots[slot] = root === row ? slot : (slots.get(engine.idOf(root)) as number);
      if (!engine.awakeBodies.has(root)) return;
      awake[slot] = 1;
      twistOf(twist, engine, row);
      write(motions, MOTION_WIDTH * slot, twist.linear, VELOCITY_ONE);
      write(motions, MOTION_WIDTH * slot + 3, twist.angular, VELOCITY_ONE);
    });
    const contacts = hasContacts ? readContacts(this.world) : undefined;
    return { index, layout: isNew ? this.layout : undefined, poses, motions, roots, awake, contacts };
  }

  private nameMesh(shape: Shape, newMeshes: Map<string, Triangles>): string {
    const name = `${shape.type}/${shape.digest.join('/')}`;
    if (!this.meshNames.has(name)) newMeshes.set(name, trianglesOf(shape));
    this.meshNames.add(name);
    return name;
  }
}
