// The loader and the truck. Each faces along X, with Y up. The game's state holds their ids.
import { type Body, type GeometryOptions, math, type Vec3Like, type World } from 'cairn-physics';

/** Tags, by which the rules and the renderer tell bodies apart. */
export const [GROUND, WALL, ROCK, WHEEL, LOADER, TRUCK, PAD] = [0, 1, 2, 3, 4, 5, 6];

export interface Machine {
  chassis: number;
  /** `x` and `z` are in m from the middle of the rear axle. */
  wheels: { joint: number; x: number; z: number }[];
  /** Hinges: the loader's boom and bucket, or the truck's bed. */
  arms: number[];
}

/** m and m/s. */
const [WHEEL_RADIUS, TURNING_RADIUS, MAX_SPEED] = [0.7, 5, 4];

export function box(halfExtents: Vec3Like, position: Vec3Like, slope = 0): GeometryOptions {
  return { shape: { type: 'box', halfExtents }, position, rotation: math.fromAxisAngle([0, 0, 1], slope) };
}

function addWheels(world: World, chassis: Body, wheelbase: number): Machine['wheels'] {
  const tyre: GeometryOptions = {
    shape: { type: 'cylinder', radius: WHEEL_RADIUS, halfHeight: 0.25 },
    rotation: math.fromAxisAngle([1, 0, 0], math.PI / 2),
    friction: 1.2,
  };
  const addWheel = (x: number, z: number) => {
    const position = math.add(chassis.position, [x - wheelbase / 2, WHEEL_RADIUS, z]);
    const joint = world.createJoint({
      type: 'wheel',
      bodyA: chassis,
      bodyB: world.createBody({ geometries: [tyre], position, mass: 400, tag: WHEEL }),
      axis: [0, 0, -1],
      spring: { hertz: 3, dampingRatio: 0.7 },
      limits: [-0.15, 0.15],
      steering: x > 0 && { speed: 1.5, maxTorque: 50_000 },
    });
    return { joint: joint.id, x, z };
  };
  return [0, wheelbase].flatMap((x) => [addWheel(x, -1.1), addWheel(x, 1.1)]);
}

function hinge(world: World, bodyA: Body, bodyB: Body, pivot: Vec3Like): number {
  return world.createJoint({ type: 'hinge', bodyA, bodyB, anchor: math.add(bodyA.position, pivot), axis: [0, 0, 1] })
    .id;
}

export function buildLoader(world: World, position: Vec3Like): Machine {
  const part = (mass: number, ...geometries: GeometryOptions[]): Body =>
    world.createBody({ position, geometries, mass, tag: LOADER });
  const cab = { ...box([0.6, 0.7, 0.65], [-0.2, 2.2, 0]), density: 100 };
  const chassis = part(11_000, box([1.6, 0.4, 0.6], [0, 1.1, 0]), box([0.9, 0.55, 0.7], [-1.9, 1.6, 0]), cab);
  const boom = part(1000, ...[-0.5, 0.5].map((z) => box([1.55, 0.12, 0.1], [2.6, 1.25, z], -0.56)));
  // The bucket's floor is a wedge, so that it gets under the rocks.
  const points = [-1.2, 1.2].flatMap((z) => [5.3, 0.05, z, 4, 0.05, z, 4, 0.17, z]);
  const sides = [-1.25, 1.25].map((z) => box([0.55, 0.35, 0.05], [4.55, 0.42, z]));
  const bucket = part(900, { shape: { type: 'hull', points } }, box([0.05, 0.5, 1.3], [4, 0.6, 0]), ...sides);
  const arms = [hinge(world, chassis, boom, [1.3, 2.1, 0]), hinge(world, boom, bucket, [3.9, 0.4, 0])];
  return { chassis: chassis.id, wheels: addWheels(world, chassis, 3), arms };
}

export function buildTruck(world: World, position: Vec3Like): Machine {
  const part = (mass: number, ...geometries: GeometryOptions[]): Body =>
    world.createBody({ position, geometries, mass, tag: TRUCK });
  const chassis = part(8000, box([3, 0.2, 0.5], [0.5, 1, 0]), { ...box([0.7, 0.7, 1.1], [2.8, 2.2, 0]), density: 250 });
  const bed = part(
    2400,
    box([1.8, 0.06, 1.4], [0, 1.65, 0]),
    box([0.06, 0.7, 1.4], [1.86, 2.3, 0]),
    box([0.7, 0.06, 1.4], [-2.4, 1.95, 0], -0.45),
    ...[-1.45, 1.45].map((z) => box([2.4, 0.5, 0.05], [-0.5, 2.1, z])),
  );
  const arms = [hinge(world, chassis, bed, [-2.3, 1.5, 0])];
  return { chassis: chassis.id, wheels: addWheels(world, chassis, 4.2), arms };
}

/** With no throttle it brakes. `angles` are those that its arms should go to. */
export function drive(world: World, machine: Machine, throttle: number, steer: number, angles: number[]): void {
  for (const { joint, x, z } of machine.wheels) {
    // Each wheel is aimed and spun for its own circle about one centre, so that no tyre scrubs.
    const [forward, leftward] = [1 - (steer * z) / TURNING_RADIUS, (-steer * x) / TURNING_RADIUS];
    const speed = (throttle * MAX_SPEED * math.length([forward, 0, leftward])) / WHEEL_RADIUS;
    world.getJoint(joint)?.setMotor({ speed, maxTorque: 12_000 });
    if (x > 0) world.getJoint(joint)?.setSteering(math.atan2(leftward, forward));
  }
  machine.arms.forEach((id, index) => {
    world.getJoint(id)?.setMotor({ target: angles[index], speed: 1.5, maxTorque: 400_000 });
  });
}
