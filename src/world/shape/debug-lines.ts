// Lines for a renderer. They use floats, but only on the way out.

import { poseOf } from '../../engine/bodies/motion.js';
import { JointFrames } from '../../engine/constraints/joint/frames.js';
import type { Engine } from '../../engine/engine.js';
import { JOINT } from '../../engine/joint-table.js';
import { placementOf } from '../../engine/queries/find.js';
import type { Shape } from '../../engine/shapes/shape.js';
import type { GeometryRow, JointRow } from '../../engine/tables.js';
import { DYNAMIC, GEOMETRY, STATIC } from '../../engine/tables.js';
import { Pose } from '../../fixed/pose.js';
import { FIXED_ONE, UNIT_ONE } from '../../fixed/rounding.js';
import type { Vector } from '../../fixed/vector.js';
import { traceShape } from './options.js';

/** Lines in the layout of Rapier's debug renderer, which three.js draws as `LineSegments`. */
export interface DebugLines {
  /** m: x, y, z for each end of each line. */
  readonly vertices: Float32Array;
  /** Red, green, blue and alpha, from 0 to 1, for each end. */
  readonly colors: Float32Array;
}

type Color = readonly [red: number, green: number, blue: number, alpha: number];

const STATIC_COLOR: Color = [0.5, 0.5, 0.5, 1];
const KINEMATIC_COLOR: Color = [0.25, 0.5, 1, 1];
const AWAKE_COLOR: Color = [1, 0.5, 0.125, 1];
const ASLEEP_COLOR: Color = [0.5, 0.25, 0.125, 1];
const MERGED_COLOR: Color = [0.25, 0.875, 0.375, 1];
const SENSOR_COLOR: Color = [1, 1, 0.25, 0.5];
const JOINT_COLOR: Color = [1, 0.25, 1, 1];
const WORLD_FRAME = new Pose();

const pose = new Pose();
const frames = new JointFrames();

const outlines = new WeakMap<Shape, Float32Array>();

/** In metres. */
function outlineOf(shape: Shape): Float32Array {
  const outline = outlines.get(shape) ?? new Float32Array(traceShape(shape)).map((value) => value / FIXED_ONE);
  outlines.set(shape, outline);
  return outline;
}

function colorOf(engine: Engine, geometry: GeometryRow): Color {
  const body = engine.bodyOf(geometry);
  if (engine.geometries.get(geometry, GEOMETRY.isSensor) !== 0) return SENSOR_COLOR;
  if (engine.rootOf(body) !== body) return MERGED_COLOR;
  if (engine.typeOf(body) !== DYNAMIC) return engine.typeOf(body) === STATIC ? STATIC_COLOR : KINEMATIC_COLOR;
  return engine.awakeBodies.has(body) ? AWAKE_COLOR : ASLEEP_COLOR;
}

/** Writes an outline with a pose, starting at end number `first`. Returns the number of the next end. */
function draw(
  { vertices, colors }: DebugLines,
  first: number,
  outline: Float32Array,
  frame: Pose,
  color: Color,
): number {
  const { position, axes } = frame;
  let end = first;
  for (let at = 0; at < outline.length; at += 3, end++) {
    const x = outline[at] / UNIT_ONE;
    const y = outline[at + 1] / UNIT_ONE;
    const z = outline[at + 2] / UNIT_ONE;
    vertices[3 * end] = position.x / FIXED_ONE + x * axes.x.x + y * axes.y.x + z * axes.z.x + 0;
    vertices[3 * end + 1] = position.y / FIXED_ONE + x * axes.x.y + y * axes.y.y + z * axes.z.y + 0;
    vertices[3 * end + 2] = position.z / FIXED_ONE + x * axes.x.z + y * axes.y.z + z * axes.z.z + 0;
    for (let channel = 0; channel < 4; channel++) colors[4 * end + channel] = color[channel];
  }
  return end;
}

/** From body A's origin to its anchor, on to B's anchor, and on to B's origin. */
function traceJoint(engine: Engine, joint: JointRow): Float32Array {
  const { a, b } = frames.setAtRest(engine, joint);
  const originOf = (column: number): Vector => poseOf(new Pose(), engine, engine.joints.link(joint, column)).position;
  const ends = [originOf(JOINT.bodyA), a.anchor, a.anchor, b.anchor, b.anchor, originOf(JOINT.bodyB)];
  return Float32Array.from(ends.flatMap(({ x, y, z }) => [x / FIXED_ONE, y / FIXED_ONE, z / FIXED_ONE]));
}

export function drawWorld(engine: Engine): DebugLines {
  const geometries = engine.geometries.rows().filter((geometry) => !engine.isDisabled(engine.bodyOf(geometry)));
  const shapes = geometries.map((geometry) => outlineOf(engine.geometries.attachment(geometry)));
  const joints = engine.joints.rows().map((joint) => traceJoint(engine, joint));
  const endCount = [...shapes, ...joints].reduce((sum, outline) => sum + outline.length / 3, 0);
  const lines = { vertices: new Float32Array(3 * endCount), colors: new Float32Array(4 * endCount) };
  let end = 0;
  geometries.forEach((geometry, index) => {
    end = draw(lines, end, shapes[index], placementOf(pose, engine, geometry), colorOf(engine, geometry));
  });
  for (const outline of joints) end = draw(lines, end, outline, WORLD_FRAME, JOINT_COLOR);
  return lines;
}
