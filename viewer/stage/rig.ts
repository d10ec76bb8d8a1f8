import { Box3, MathUtils, PerspectiveCamera, Quaternion, Sphere, Vector3 } from 'three';
import { OrbitControls } from 'three/addons/controls/OrbitControls.js';
import { type Frame, type Part, POSE_WIDTH } from '../protocol.js';
import type { Meshes } from './meshes.js';
import type { Poses } from './poses.js';

/** What the camera keeps in view: whatever moves, the body with an id, or nothing. */
export type Following = 'action' | number | undefined;

const FIELD_OF_VIEW = 36;
const FIRST_BEARING = new Vector3(0.35, 0.56, 0.8).normalize();
/** m: the room left around the bodies that can move, and the most of the scenery that is shown while there are none. */
const [ROOM, LANDSCAPE] = [4, 16];
/** The share of its distance by which the action may stray before the camera goes after it. */
const SLACK = 0.08;
/** The share of the view's half width in which there must be something to see. */
const MIDDLE = 0.6;
/** s. */
const LAG = 0.25;

const [position, rotation, ball] = [new Vector3(), new Quaternion(), new Sphere()];

/** An orbit camera that can follow. */
export class Rig {
  readonly camera = new PerspectiveCamera(FIELD_OF_VIEW);
  readonly controls: OrbitControls;
  private following: Following = 'action';
  /** Where the target is headed. */
  private readonly goal = new Vector3();
  /** Where the rig last put the target. */
  private readonly lastTarget = new Vector3();
  private lastBody: Following;
  private lastFrame: Frame | undefined;
  /** What is lower than this has fallen off the world, and is no part of the action. */
  private floor = Number.NEGATIVE_INFINITY;

  constructor(canvas: HTMLCanvasElement) {
    this.camera.position.copy(FIRST_BEARING).multiplyScalar(10);
    this.controls = new OrbitControls(this.camera, canvas);
    Object.assign(this.controls, { minDistance: 0.05, maxDistance: 20_000, zoomSpeed: 1.5 });
    // Whoever pans wants to look somewhere else.
    this.controls.addEventListener('change', () => {
      if (this.controls.target.distanceTo(this.lastTarget) > 1e-6) this.following = undefined;
    });
  }

  get followed(): Following {
    return this.following;
  }

  follow(following: Following): void {
    this.following = following;
    this.lastBody = undefined;
    this.goal.copy(this.lastTarget.copy(this.controls.target));
  }

  /** Fits the bodies in the view. */
  frame(poses: Poses, meshes: Meshes, keepsBearing: boolean): void {
    const { parts, bodies } = poses.frame.layout;
    const [movers, all, box] = [new Box3(), new Box3(), new Box3()];
    for (const part of parts) {
      poses.place(position, rotation, part.body, part.pose);
      all.union(meshes.boxOf(box, part, position, rotation));
      if (bodies[part.body].type !== 'static') movers.union(box);
    }
    if (all.isEmpty()) return;
    const most = all.getBoundingSphere(ball).radius;
    const { center, radius: least } = (movers.isEmpty() ? all : movers).getBoundingSphere(ball);
    const radius = movers.isEmpty() ? Math.min(most, LANDSCAPE) : Math.min(most, least + Math.min(10 * least, ROOM));
    const { camera, controls } = this;
    this.floor = bodies.some(({ type }) => type === 'static') ? all.min.y - radius : Number.NEGATIVE_INFINITY;
    const bearing = keepsBearing ? position.subVectors(camera.position, controls.target).normalize() : FIRST_BEARING;
    // Scenes are usually flat, and fit in less than their ball.
    const distance = (0.72 * radius) / this.halfView;
    camera.position.copy(center).addScaledVector(bearing, distance);
    controls.target.copy(center);
    this.goal.copy(center);
    this.lastFrame = undefined;
    this.lastTarget.copy(center);
    controls.update();
  }

  /** Sets where to go for a new picture. */
  aim(poses: Poses, meshes: Meshes): void {
    const { following, goal } = this;
    const slot = typeof following === 'number' ? poses.frame.layout.slots.get(following) : undefined;
    if (slot !== undefined) {
      // The camera moves with the body at once, and only closes the gap slowly.
      poses.center(position, slot);
      if (this.lastBody === following) this.shift(ball.center.subVectors(position, goal));
      goal.copy(position);
    } else if (following === 'action') {
      this.aimAtAction(poses, meshes);
    }
    this.lastFrame = poses.frame;
    this.lastBody = slot === undefined ? undefined : following;
  }

  /** Gives true if the camera moved. */
  glide(seconds: number): boolean {
    const gap = position.subVectors(this.goal, this.controls.target);
    if (this.following === undefined || gap.length() < 1e-3 * this.controls.getDistance()) return false;
    this.shift(gap.multiplyScalar(1 - Math.exp(-seconds / LAG)));
    return true;
  }

  /** The tangent of half the angle of view, the narrower way. */
  private get halfView(): number {
    return Math.tan(MathUtils.degToRad(FIELD_OF_VIEW / 2)) * Math.min(this.camera.aspect, 1);
  }

  /** The action is what is awake or, after a seek to where all rests, what has moved since the last picture. */
  private aimAtAction(poses: Poses, meshes: Meshes): void {
    const { goal, lastFrame } = this;
    const { frame } = poses;
    const { parts, bodies } = frame.layout;
    const movers = parts.filter(
      ({ body, pose }) => bodies[body].type !== 'static' && poses.point(position, body, pose).y >= this.floor,
    );
    let actors = movers.filter(({ body }) => frame.awake[body]);
    if (actors.length === 0 && lastFrame) actors = movers.filter(({ body }) => hasMoved(frame, body, lastFrame));
    const distance = this.controls.getDistance();
    const wanted = actors.length > 0 ? centerOf(actors, poses, meshes) : goal.clone();
    // The middle of two heaps may be bare ground.
    const sights = actors.length > 0 ? actors : movers;
    if (sights.length > 0 && nearestTo(wanted, sights, poses, meshes).gap > MIDDLE * this.halfView * distance) {
      const { body, pose } = nearestTo(goal, sights, poses, meshes).part;
      poses.point(wanted, body, pose);
    }
    const [stray, slack] = [wanted.distanceTo(goal), SLACK * distance];
    if (stray > slack) goal.lerp(wanted, 1 - slack / stray);
  }

  private shift(offset: Vector3): void {
    this.camera.position.add(offset);
    this.lastTarget.copy(this.controls.target.add(offset));
  }
}

function hasMoved({ layout, poses }: Frame, slot: number, before: Frame): boolean {
  const old = before.layout.slots.get(layout.bodies[slot].id);
  if (old === undefined) return true;
  return !position.fromArray(poses, POSE_WIDTH * slot).equals(ball.center.fromArray(before.poses, POSE_WIDTH * old));
}

/** Large parts count most. */
function centerOf(parts: readonly Part[], poses: Poses, meshes: Meshes): Vector3 {
  const sum = new Vector3();
  let total = 0;
  for (const part of parts) {
    const weight = meshes.ballOf(ball, part).radius ** 2;
    sum.addScaledVector(poses.point(position, part.body, part.pose), weight);
    total += weight;
  }
  return sum.divideScalar(total);
}

/** `gap` is to the ball around the part, in m. */
function nearestTo(point: Vector3, parts: readonly Part[], poses: Poses, meshes: Meshes): { part: Part; gap: number } {
  let nearest = { part: parts[0], gap: Number.POSITIVE_INFINITY };
  for (const part of parts) {
    const gap = poses.point(position, part.body, part.pose).distanceTo(point) - meshes.ballOf(ball, part).radius;
    if (gap < nearest.gap) nearest = { part, gap };
  }
  return nearest;
}
