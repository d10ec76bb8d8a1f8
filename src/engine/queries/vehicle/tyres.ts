// The impulses of a vehicle's wheels over the coming tick, by projected Gauss-Seidel on the velocities at its end. That is
// implicit, so it is stable at any stiffness, speed and tick rate. An impulse is in m/s on the mass of the chassis's group,
// and all numbers have 20 fractional bits.

import { FULL_TURN } from '../../../fixed/angle.js';
import { clamp, FIXED_ONE, shift } from '../../../fixed/rounding.js';
import {
  add,
  capLength,
  crossUnit,
  dotUnit,
  moveAlong,
  scaleByRatio,
  set,
  subtract,
  Vector,
} from '../../../fixed/vector.js';
import { divide, hypotenuse, multiplyDivide, multiplyFixed, squareRoot } from '../../../fixed/wide.js';
import type { Wrench } from '../../bodies/forces.js';
import { addImpulse } from '../../bodies/forces.js';
import { hasEnabledJoint } from '../../bodies/joint-links.js';
import { KILOGRAM } from '../../bodies/limits.js';
import { beltVelocityOf } from '../../bodies/materials.js';
import { TO_VELOCITY, Twist, totalCenterOf, velocityAt } from '../../bodies/motion.js';
import { MASS_BITS, MAX_ANGULAR_SPEED, MAX_CONTACT_BIAS, MAX_SPEED } from '../../constants.js';
import type { Engine } from '../../engine.js';
import type { BodyRow } from '../../tables.js';
import { BODY, GEOMETRY } from '../../tables.js';
import { forecastOf, motionOf, pullOn, pushAt } from './forecast.js';
import type { Footing, Stance, Vehicle, Wheel } from './wheels.js';

const MAX_ITERATIONS = 48;
/** Iterations end when no wheel's impulses change by more. */
const SETTLED_CHANGE = 2;
const MAX_IMPULSE = 512 * FIXED_ONE;
/** These three keep every product under 2^53, even for a speck on far wheels. */
const MAX_RESPONSE = 0x40_0000_0000;
const MAX_EXCESS = 0x1000_0000_0000;
const MAX_SOFTNESS = 0x100_0000_0000;
/** A body that is this many times lighter than the vehicle feels only part of it. All would press a pebble into the floor. */
const MAX_MASS_RATIO = 32;
/** The share of an overrun of the suspension's stop that is taken back in a tick. */
const STOP_BIAS = 1 / 4;

/** A dynamic root as the wheels move it. */
export interface Mover {
  readonly root: BodyRow;
  readonly velocity: Twist;
  /** Of each impulse, what it gets: 1 for the chassis, and down to −1 for the ground. */
  readonly share: number;
  readonly isHung: boolean;
}

interface Side {
  readonly mover: Mover;
  /** r × direction. */
  readonly lever: Vector;
  /** M⁻¹Jᵀ. */
  readonly response: Twist;
}

function speedOn({ linear, angular }: Twist, direction: Vector, { mover, lever }: Side): number {
  const turning =
    multiplyFixed(angular.x, lever.x) + multiplyFixed(angular.y, lever.y) + multiplyFixed(angular.z, lever.z);
  return Math.sign(mover.share) * (dotUnit(linear, direction) + turning);
}

function addTimes(sum: Vector, { x, y, z }: Vector, factor: number, limit: number): void {
  capLength(
    set(sum, sum.x + multiplyFixed(x, factor), sum.y + multiplyFixed(y, factor), sum.z + multiplyFixed(z, factor)),
    limit,
  );
}

function move({ mover: { velocity }, response }: Omit<Side, 'lever'>, impulse: number): void {
  addTimes(velocity.linear, response.linear, impulse, 2 * MAX_SPEED);
  addTimes(velocity.angular, response.angular, impulse, MAX_ANGULAR_SPEED);
}

/** One direction in which a wheel pushes the chassis, and the ground the other way. */
export class Row {
  impulse = 0;
  /** J M⁻¹ Jᵀ. */
  readonly k: number;
  /** J v as the tick begins. */
  readonly firstSpeed: number;
  readonly sides: readonly Side[];
  private readonly engine: Engine;
  private readonly direction: Vector;
  private readonly point: Vector;
  /** The part of J v that no impulse changes. */
  private bias: number;

  /** The chassis is the first of `movers`. `drift` is the ground's velocity, but for that of a mover. */
  constructor(engine: Engine, movers: readonly Mover[], drift: Vector, direction: Vector, point: Vector) {
    this.engine = engine;
    this.direction = direction;
    this.point = point;
    this.bias = -dotUnit(drift, direction);
    let [k, firstSpeed] = [0, this.bias];
    this.sides = movers.map((mover) => {
      const { root } = mover;
      const lever = totalCenterOf(new Vector(), engine, root);
      crossUnit(lever, subtract(lever, point, lever), direction);
      const response = addImpulse(new Twist(), engine, root, this.pushOn(mover, movers[0], FIXED_ONE), TO_VELOCITY);
      capLength(response.angular, MAX_RESPONSE);
      const side = { mover, lever, response };
      k += speedOn(response, direction, side);
      firstSpeed += speedOn(motionOf(engine, root), direction, side);
      return side;
    });
    // Axis locks may leave it nothing to move.
    this.k = Math.max(k, FIXED_ONE / 64);
    this.firstSpeed = firstSpeed;
  }

  get speed(): number {
    let speed = this.bias;
    for (const side of this.sides) speed += speedOn(side.mover.velocity, this.direction, side);
    return speed;
  }

  /** Leaves a part of the chassis's motion out of J v. */
  disregard(part: Twist): void {
    this.bias -= speedOn(part, this.direction, this.sides[0]);
  }

  /** The impulse that gives J v + softness × λ = target, or goes toward that as if K were `k`. */
  aim(target: number, softness = 0, k = this.k): number {
    const excess = this.speed + multiplyFixed(softness, this.impulse) - target;
    return clamp(
      this.impulse - multiplyDivide(clamp(excess, -MAX_EXCESS, MAX_EXCESS), FIXED_ONE, k + softness),
      -MAX_IMPULSE,
      MAX_IMPULSE,
    );
  }

  /** Returns the size of the change. */
  apply(impulse: number): number {
    const change = impulse - this.impulse;
    if (change === 0) return 0;
    this.impulse = impulse;
    for (const side of this.sides) move(side, change);
    return Math.abs(change);
  }

  /** What a mover gets of `size` × the mass of the chassis. */
  pushOn({ root, share }: Mover, chassis: Mover, size: number): Wrench {
    const { bodies } = this.engine;
    const mantissa = scaleByRatio(new Vector(), this.direction, size, bodies.get(chassis.root, BODY.inverseMass));
    const exponent = bodies.get(chassis.root, BODY.massExponent) - MASS_BITS - 28;
    return pushAt(this.engine, root, this.point, scaleByRatio(mantissa, mantissa, share, FIXED_ONE / 16), exponent);
  }
}

/** A wheel on the ground: a spring with a stop, and friction within an ellipse. */
export class Tyre {
  readonly normal: Row;
  readonly along: Row;
  readonly across: Row;
  /** The impulse of its drive that the ground could not take. */
  wasted = 0;
  isLocked = false;
  private readonly wheel: Wheel;
  /** The spring's impulse is preload − damping × J v, and the stop keeps J v at or over its speed. */
  private readonly preload: number;
  private readonly damping: number;
  private readonly stopSpeed: number;
  private readonly drive: number;
  private readonly brake: number;
  /** What the ground makes of the tyre's grip. */
  private readonly traction: number;

  constructor(engine: Engine, { chassis, wheels }: Vehicle, wheel: Wheel, footing: Footing, movers: readonly Mover[]) {
    const { bodies, tickRate } = engine;
    const { geometry, point, normal, extension } = footing;
    const { root } = movers[0];
    const mass = bodies.get(root, BODY.totalMass);
    const drift = beltVelocityOf(engine, geometry, normal);
    if (movers.length === 1) add(drift, drift, velocityAt(engine, engine.bodyOf(geometry), point));
    const height = dotUnit(subtract(new Vector(), totalCenterOf(new Vector(), engine, root), point), normal);
    const raised = moveAlong(new Vector(), point, normal, multiplyFixed(height, FIXED_ONE - wheel.rollInfluence));
    this.wheel = wheel;
    this.normal = new Row(engine, movers, drift, normal, point);
    this.along = new Row(engine, movers, drift, footing.along, point);
    this.across = new Row(engine, movers, drift, footing.across, raised);
    this.traction = squareRoot(2 * FIXED_ONE * engine.geometries.get(geometry, GEOMETRY.friction));
    const impulseOf = (force: number): number =>
      multiplyDivide(clamp(force, -mass * 0x8000, mass * 0x8000), KILOGRAM, mass);
    this.drive = clamp(divide(impulseOf(wheel.drive), tickRate), -MAX_IMPULSE, MAX_IMPULSE);
    this.brake = Math.min(divide(impulseOf(wheel.brake), tickRate), MAX_IMPULSE);

    // λ = h (k x̄ − c v₁), where x̄ = x₀ − h (v₀ + v₁) ÷ 4 is the mean compression, k = m ω² and c = 2 m ζ ω.
    const { firstSpeed } = this.normal;
    const phase = divide(multiplyFixed(wheel.hertz, FULL_TURN), tickRate);
    const borne = extension > wheel.travel ? 0 : multiplyDivide(bodies.get(chassis, BODY.mass), FIXED_ONE, mass);
    const rated = (value: number): number => divide(multiplyFixed(value, borne), wheels.length);
    const compression = (wheel.travel - Math.max(extension, 0)) * tickRate - divide(firstSpeed, 4);
    this.preload = rated(multiplyFixed(multiplyFixed(compression, phase), phase));
    this.damping = rated(multiplyFixed(phase, divide(phase, 4) + 2 * wheel.dampingRatio));
    for (const side of this.normal.sides) if (side.mover.isHung) move(side, -clamp(this.preload, 0, MAX_IMPULSE));
    // It goes h (v₀ + v₁) ÷ 2 in this tick, and needs h v₁ ÷ 2 more to stop in the next.
    const room = extension * tickRate;
    this.stopSpeed =
      room < 0
        ? Math.min(shift(-room, STOP_BIAS), MAX_CONTACT_BIAS)
        : -Math.max(room + divide(Math.min(firstSpeed, 0), 2), 0);
  }

  /** One iteration. Returns how much it changed. */
  solve(): number {
    const { normal, along, across, wheel, damping } = this;
    const lack = this.preload - multiplyFixed(damping, normal.speed) - normal.impulse;
    const spring =
      normal.impulse +
      multiplyDivide(lack, FIXED_ONE, FIXED_ONE + multiplyFixed(damping, Math.min(normal.k, MAX_SOFTNESS)));
    const change = normal.apply(clamp(Math.max(spring, normal.aim(this.stopSpeed)), 0, MAX_IMPULSE));

    const hold = multiplyFixed(normal.impulse, this.traction);
    const [grip, sideGrip] = [multiplyFixed(hold, wheel.grip), multiplyFixed(hold, wheel.sideGrip)];
    const brake = this.brake + multiplyFixed(grip, wheel.brakeShare);
    const isLocked = wheel.isLocked || brake > grip + Math.abs(this.drive);
    let forward: number;
    let sideways: number;
    if (isLocked) {
      // With one mass for both rows, friction comes to oppose the slip exactly.
      const k = Math.max(along.k, across.k);
      [forward, sideways] = [along.aim(0, 0, k), across.aim(0, 0, k)];
    } else {
      // A rolling tyre's side force grows with its slip angle, λ = −sideGrip × (v across ÷ v along) ÷ slipAngle.
      const creep = multiplyFixed(Math.min(Math.abs(along.firstSpeed), 2 * MAX_SPEED), wheel.slipAngle);
      const softness = Math.min(multiplyDivide(creep, FIXED_ONE, Math.max(sideGrip, 1)), MAX_SOFTNESS);
      const drag = brake + multiplyFixed(normal.impulse, wheel.rollingResistance);
      forward = clamp(along.aim(0), this.drive - drag, this.drive + drag);
      sideways = clamp(across.aim(0, softness), -sideGrip, sideGrip);
    }
    const shareOf = (impulse: number, limit: number): number => multiplyDivide(impulse, FIXED_ONE, Math.max(limit, 1));
    const use = Math.max(hypotenuse(shareOf(forward, 4 * grip), shareOf(sideways, 4 * sideGrip), 0), FIXED_ONE / 4);
    const held = (impulse: number, limit: number): number =>
      limit === 0 ? 0 : multiplyDivide(impulse, FIXED_ONE / 4, use);
    this.wasted = isLocked || forward * this.drive <= 0 ? 0 : forward - held(forward, grip);
    this.isLocked = isLocked;
    return change + along.apply(held(forward, grip)) + across.apply(held(sideways, sideGrip));
  }
}

export interface Solution {
  /** The chassis's root, and then each dynamic root that a wheel stands on. */
  readonly movers: readonly Mover[];
  /** For each wheel that has a footing. */
  readonly tyres: readonly (Tyre | undefined)[];
}

/** The chassis's root must be dynamic. */
export function solveTyres(engine: Engine, vehicle: Vehicle, stances: readonly Stance[]): Solution {
  const movers: Mover[] = [];
  const massOf = (root: BodyRow): number => engine.bodies.get(root, BODY.totalMass);
  const moverOf = (root: BodyRow, share: number): Mover => {
    const known = movers.find((mover) => mover.root === root);
    if (known) return known;
    // Ground that hangs on joints is taken to be in balance under the springs.
    const isHung = share < 0 && hasEnabledJoint(engine, root);
    const velocity = isHung ? motionOf(engine, root) : forecastOf(engine, root);
    capLength(velocity.linear, 2 * MAX_SPEED);
    capLength(velocity.angular, MAX_ANGULAR_SPEED);
    return movers[movers.push({ root, velocity, share, isHung }) - 1];
  };
  const chassis = moverOf(engine.rootOf(vehicle.chassis), FIXED_ONE);
  const tyres = stances.map(({ wheel, footing }) => {
    if (!footing) return undefined;
    const ground = engine.rootOf(engine.bodyOf(footing.geometry));
    const mass = massOf(chassis.root);
    const share = Math.min(multiplyDivide(Math.min(massOf(ground), mass), MAX_MASS_RATIO * FIXED_ONE, mass), FIXED_ONE);
    return new Tyre(engine, vehicle, wheel, footing, share > 0 ? [chassis, moverOf(ground, -share)] : [chassis]);
  });
  // Friction allows for a trailer's pull. The springs do not: it is a tick old, and would set a heavy one bouncing.
  const pull = pullOn(engine, chassis.root);
  move({ mover: chassis, response: pull }, FIXED_ONE);
  for (const tyre of tyres) tyre?.normal.disregard(pull);
  for (let iteration = 0, change = MAX_IMPULSE; iteration < MAX_ITERATIONS && change > SETTLED_CHANGE; iteration++) {
    change = 0;
    // Back and forth, so that what is left unsolved favours neither side.
    for (let index = 0; index < tyres.length; index++)
      change = Math.max(change, tyres[iteration % 2 === 0 ? index : tyres.length - 1 - index]?.solve() ?? 0);
  }
  return { movers, tyres };
}
