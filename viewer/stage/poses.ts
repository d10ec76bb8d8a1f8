import { Quaternion, Vector3 } from 'three';
import { type Frame, MOTION_WIDTH, POSE_WIDTH, type Triple } from '../protocol.js';

/** A time between two ticks. */
export interface Moment {
  readonly frame: Frame;
  readonly next?: Frame;
  /** From 0, at `frame`, to 1, at `next`. */
  readonly alpha: number;
  readonly tickRate: number;
}

/** m. A body that goes this much farther in a tick than its speed explains was teleported, and is not blended. */
const TELEPORT = 0.5;

const [position, rotation] = [new Vector3(), new Quaternion()];
const [nextPosition, nextRotation] = [new Vector3(), new Quaternion()];
const velocity = new Vector3();

/** Where each body is at a moment, measured from an origin near the action, since a GPU has only 24 bits. */
export class Poses {
  frame!: Frame;
  readonly origin: Vector3;
  private values = new Float64Array(0);

  constructor(origin: Vector3) {
    this.origin = origin;
  }

  set({ frame, next, alpha, tickRate }: Moment): this {
    this.frame = frame;
    if (this.values.length < frame.poses.length) this.values = new Float64Array(frame.poses.length);
    frame.layout.bodies.forEach(({ id }, slot) => {
      position.fromArray(frame.poses, POSE_WIDTH * slot);
      rotation.fromArray(frame.poses, POSE_WIDTH * slot + 3);
      const nextSlot = alpha > 0 ? next?.layout.slots.get(id) : undefined;
      if (next && nextSlot !== undefined) {
        nextPosition.fromArray(next.poses, POSE_WIDTH * nextSlot);
        const speed = velocity.fromArray(next.motions, MOTION_WIDTH * nextSlot).length();
        if (position.distanceTo(nextPosition) < TELEPORT + (2 * speed) / tickRate) {
          position.lerp(nextPosition, alpha);
          rotation.slerp(nextRotation.fromArray(next.poses, POSE_WIDTH * nextSlot + 3), alpha);
        }
      }
      position.sub(this.origin).toArray(this.values, POSE_WIDTH * slot);
      rotation.toArray(this.values, POSE_WIDTH * slot + 3);
    });
    return this;
  }

  /** Where a point of a body's frame is. */
  point(out: Vector3, slot: number, local: Triple | readonly number[]): Vector3 {
    out.fromArray(local).applyQuaternion(rotation.fromArray(this.values, POSE_WIDTH * slot + 3));
    return out.add(position.fromArray(this.values, POSE_WIDTH * slot));
  }

  center(out: Vector3, slot: number): Vector3 {
    return this.point(out, slot, this.frame.layout.bodies[slot].center);
  }

  /** Where a pose in a body's frame is. */
  place(outPosition: Vector3, outRotation: Quaternion, slot: number, pose: readonly number[]): void {
    this.point(outPosition, slot, pose);
    outRotation.fromArray(pose, 3).premultiply(rotation);
  }
}
