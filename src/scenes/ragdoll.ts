// A figure of eleven bodies, 1.8 m tall. It is built standing with its arms out, facing along X, with Z to its right.
import type { Body } from '../world/body/body.js';
import type { GeometryOptions } from '../world/body/options.js';
import type { Vec3Like } from '../world/input.js';
import type { JointOptions } from '../world/joint/types.js';
import { math } from '../world/math.js';
import type { World } from '../world/world.js';

interface Bone {
  /** m, from between the feet. */
  readonly center: readonly number[];
  readonly geometry: GeometryOptions;
  /** The joint with the bone that it hangs from, whose anchor is measured as `center` is. */
  readonly joint?: Omit<JointOptions, 'bodyA' | 'bodyB'> & { readonly anchor: readonly number[] };
  readonly children?: readonly Bone[];
}

/** rad. */
export const LIMITS = {
  waist: { cone: 0.5, twist: [-0.4, 0.4] },
  neck: { cone: 0.6, twist: [-0.8, 0.8] },
  shoulder: { cone: 1.4, twist: [-0.7, 0.7] },
  hip: { cone: 1, twist: [-0.4, 0.4] },
  elbow: [0, 2.4],
  knee: [0, 2.2],
} as const;

/** A motor that aims to stand still is dry friction in a joint. Without it, limbs would swing on for minutes. */
const FRICTION = { speed: 0, maxTorque: 1 };
const ALONG_Z = math.fromAxisAngle([1, 0, 0], math.PI / 2);

function upright(radius: number, halfHeight: number): GeometryOptions {
  return { shape: { type: 'capsule', radius, halfHeight } };
}

function sideways(radius: number, halfHeight: number): GeometryOptions {
  return { ...upright(radius, halfHeight), rotation: ALONG_Z };
}

function arm(side: number): Bone {
  const forearm: Bone = {
    center: [0, 1.44, side * 0.69],
    geometry: sideways(0.045, 0.135),
    joint: { type: 'hinge', anchor: [0, 1.44, side * 0.51], axis: [0, side, 0], limits: LIMITS.elbow },
  };
  return {
    center: [0, 1.44, side * 0.36],
    geometry: sideways(0.05, 0.1),
    joint: { type: 'ball', anchor: [0, 1.44, side * 0.21], limits: LIMITS.shoulder },
    children: [forearm],
  };
}

function leg(side: number): Bone {
  const shin: Bone = {
    center: [0, 0.24, side * 0.1],
    geometry: upright(0.06, 0.18),
    joint: { type: 'hinge', anchor: [0, 0.48, side * 0.1], axis: [0, 0, -1], limits: LIMITS.knee },
  };
  return {
    center: [0, 0.69, side * 0.1],
    geometry: upright(0.075, 0.135),
    joint: { type: 'ball', anchor: [0, 0.9, side * 0.1], limits: LIMITS.hip },
    children: [shin],
  };
}

const HEAD: Bone = {
  center: [0, 1.68, 0],
  geometry: { shape: { type: 'sphere', radius: 0.11 } },
  joint: { type: 'ball', anchor: [0, 1.54, 0], limits: LIMITS.neck },
};
const CHEST: Bone = {
  center: [0, 1.31, 0],
  geometry: { shape: { type: 'box', halfExtents: [0.1, 0.2, 0.17] } },
  joint: { type: 'ball', anchor: [0, 1.1, 0], limits: LIMITS.waist },
  children: [HEAD, arm(-1), arm(1)],
};
const PELVIS: Bone = { center: [0, 0.99, 0], geometry: sideways(0.11, 0.07), children: [CHEST, leg(-1), leg(1)] };

/** Builds a figure that stands at `position` and moves at `velocity`, and returns its pelvis. */
export function buildRagdoll(world: World, position: Vec3Like, velocity: Vec3Like): Body {
  const addBone = ({ center, geometry, joint, children = [] }: Bone, parent?: Body): Body => {
    const body = world.createBody({ position: math.add(position, center), velocity, geometries: [geometry] });
    if (parent && joint) {
      const anchor = math.add(position, joint.anchor);
      world.createJoint({ ...joint, bodyA: parent, bodyB: body, anchor, motor: FRICTION });
    }
    for (const child of children) addBone(child, body);
    return body;
  };
  return addBone(PELVIS);
}
