// A car faces along X, with Y up.
import { type Body, math, type Vec3, type World } from 'cairn-physics';

export interface Controls {
  throttle: number;
  /** Positive turns left. */
  steer: number;
  boost: boolean;
  jump: boolean;
}

export const WHEEL_RADIUS = 0.42;
export const WHEELS = [1, -1].flatMap((x) => [-0.9, 0.9].map((z) => [x, 0.05, z]));
/** Ticks of boost in a full tank. */
export const TANK = 120;
const MASS = 1000;
/** m/s. */
const [TOP_SPEED, TOP_BOOSTED_SPEED, JUMP_SPEED] = [20, 32, 8];
const UP = [0, 1, 0];

export const clamp = (value: number, min: number, max: number): number => Math.max(min, Math.min(value, max));

export function createCar(world: World, tag: number) {
  // The nose is just under the ball's centre, so that a hit lifts it a little.
  const side = [
    [1.6, -0.2],
    [1.6, 0.4],
    [-0.2, 0.65],
    [-1.5, 0.55],
    [-1.5, -0.2],
  ];
  const shape = { type: 'hull', points: [-0.85, 0.85].flatMap((z) => side.flatMap(([x, y]) => [x, y, z])) } as const;
  const { id } = world.createBody({ shape, mass: MASS, centerOfMass: [0, -0.1, 0], friction: 0.1, tag });
  const wheels = WHEELS.map(() => ({ y: 0, angle: 0 }));
  return { id, fuel: TANK, isBoosting: false, heldJump: false, canDash: false, steer: 0, wheels };
}

export type Car = ReturnType<typeof createCar>;

export function drive(world: World, car: Car, { throttle, steer, boost, jump }: Controls): void {
  const body = world.getBody(car.id) as Body;
  const [forward, up] = [[1, 0, 0], UP].map((axis) => math.rotate(body.rotation, axis));
  const speed = math.dot(body.velocity, forward);
  car.steer += clamp(steer - car.steer, -0.15, 0.15);
  car.isBoosting = boost && car.fuel >= 1;
  car.fuel = clamp(car.fuel + (car.isBoosting ? -1 : boost ? 0 : 0.5), 0, TANK);
  if (car.isBoosting && speed < TOP_BOOSTED_SPEED) body.applyForce(math.scale(forward, 18 * MASS));

  const wheels = WHEELS.map((position) => ({
    position,
    radius: WHEEL_RADIUS,
    travel: 0.35,
    hertz: 2.5,
    dampingRatio: 0.7,
    driveForce: 4.5 * MASS * clamp((TOP_SPEED - Math.abs(speed)) / 8, 0, 1),
    maxSteering: position[0] > 0 ? 0.65 / (1 + (speed * speed) / 130) : 0,
    grip: 2.5,
    sideGrip: position[0] > 0 ? 2.6 : 3.2,
    rollInfluence: 0.1,
  }));
  const isBraking = throttle * speed < -1;
  const brake = isBraking ? 1 : throttle === 0 && !car.isBoosting ? 0.15 : 0;
  const result = world.driveVehicle(body, wheels, { throttle: isBraking ? 0 : throttle, brake, steering: car.steer });
  result.wheels.forEach(({ position, spin }, index) => {
    car.wheels[index] = { y: position.y, angle: (car.wheels[index].angle + spin / world.tickRate) % (2 * math.PI) };
  });

  const isJumping = jump && !car.heldJump;
  car.heldJump = jump;
  if (result.isGrounded) {
    car.canDash = true;
    // Downforce holds it to the ramps and walls.
    body.applyForce(math.scale(up, -0.3 * MASS * Math.abs(speed)));
    if (isJumping) body.applyImpulse(math.scale(up, JUMP_SPEED * MASS));
    return;
  }
  if (isJumping && car.canDash) {
    car.canDash = false;
    body.applyImpulse(math.add(math.scale(forward, 8 * MASS * throttle), [0, 5 * MASS, 0]));
  }
  // In the air or on its roof, it turns as it is steered and rights itself.
  const tilt = up.y < -0.3 ? forward : math.cross(up, UP);
  const spin = math.add(math.scale(tilt, 6), [0, 3 * car.steer, 0]);
  body.setAngularVelocity(math.lerp(body.angularVelocity, spin, 0.25));
}

/** Plays for whoever is absent: it gets behind the ball, and drives it at the goal. */
export function botControls(body: Body, ball: Vec3, goal: readonly number[], clock: number): Controls {
  const distance = math.distance(body.position, ball);
  const shot = math.normalize(math.subtract(goal, ball));
  const target = math.subtract(ball, math.scale(shot, clamp(distance / 2, 1, 8)));
  const { x, z } = math.rotate(math.invert(body.rotation), math.subtract(target, body.position));
  const angle = math.atan2(-z, x);
  const speed = math.dot(body.velocity, math.rotate(body.rotation, [1, 0, 0]));
  // It backs away when it is too close to turn, and now and then when it is stuck.
  const isBacking = (Math.abs(angle) > 1.3 && distance < 7 && speed < 6) || (speed < 1 && clock % 120 > 75);
  return {
    throttle: isBacking ? -1 : Math.abs(angle) > 1 ? 0.4 : 0.7,
    steer: clamp(isBacking ? -3 * angle : 3 * angle, -1, 1),
    boost: distance > 30 && Math.abs(angle) < 0.2,
    jump: distance < 5 && ball.y > 3,
  };
}
