// Small random scenes at the ends of the ranges in docs/limits.md.
import type { BodyOptions, GeometryOptions, ShapeOptions, WheelOptions } from '../../src/index.js';
import { Dice, rounded } from './dice.js';
import type { Action, Scene, SceneJoint, Triple } from './scene.js';

const WORLD_EDGE = 8_000_000;
/** Half widths, in m. */
const MIN_SIZE = 0.000_51;
const MAX_SIZE = 100;

export function generateScene(seed: string): Scene {
  return new Generator(new Dice(seed)).scene();
}

class Generator {
  private readonly dice: Dice;
  private readonly isPassive: boolean;
  /** How often a choice ignores the scene's own scale, and takes from the whole range. */
  private readonly wildness: number;
  private readonly scale: number;
  private readonly mass: number;
  private readonly origin: Triple;
  private readonly ticks: number;

  constructor(dice: Dice) {
    this.dice = dice;
    this.isPassive = dice.chance(0.35);
    this.wildness = dice.pick(0, 0.3, 1);
    this.scale = dice.size(MIN_SIZE, MAX_SIZE / 2);
    this.mass = dice.size(1e-4, 1e7);
    const far = (): number => dice.signed(1000, WORLD_EDGE - 4 * this.scale);
    this.origin = dice.chance(0.25) ? [far(), dice.pick(0, far()), dice.pick(0, far())] : [0, 0, 0];
    this.ticks = dice.pick(20, 40, 40, 120);
  }

  scene(): Scene {
    const { dice, isPassive, ticks } = this;
    const world = {
      tickRate: dice.pick(10, 30, 60, 60, 239, 240, 240, 10 + dice.below(231)),
      gravity: dice.pick(undefined, undefined, [0, 0, 0], [0, -1000, 0], dice.within(1000)),
      sleep: dice.chance(0.6),
      mergeSplit: dice.chance(0.5),
      minSubsteps: dice.maybe(0.05, () => dice.pick(8, 64)),
    };
    const bodies = Array.from({ length: 1 + dice.below(5) }, () => this.dynamicBody());
    if (dice.chance(0.7)) bodies.push(this.ground());
    if (dice.chance(isPassive ? 0.2 : 0.6)) bodies.push(this.press());
    if (dice.chance(0.3)) bodies.push({ type: 'static', position: this.place(this.scale) });
    const joints = Array.from({ length: dice.pick(0, 0, 1, 2, 4) }, () => this.joint(bodies));
    const actions = Array.from({ length: dice.pick(0, 1, 4) }, () => this.action(bodies.length));
    if (dice.chance(0.3)) actions.push(this.query(bodies.length));
    if (!isPassive && dice.chance(0.25)) this.addCharacter(bodies, actions);
    // A heap of grains that fall by thousands of their size in a tick takes a minute for it.
    if (dice.chance(0.02) && this.scale >= 0.01) bodies.push(...this.heap());
    const rollbackTick = dice.maybe(0.5, () => 1 + dice.below(dice.pick(4, ticks)));
    return { ticks, isPassive, rollbackTick, world, bodies, joints, actions };
  }

  /** Enough for the shortcuts of large islands, and for merging's rubble. */
  private heap(): BodyOptions[] {
    const { dice, origin, scale, mass } = this;
    const shapes = [0, 1, 2].map(() => this.geometry(this.convexShape(() => rounded(scale * (1 + dice.next() / 2)))));
    const side = dice.pick(3, 8);
    return Array.from({ length: dice.pick(70, 330) }, (_, index) => {
      const cell = [index % side, Math.floor(index / side / side), Math.floor(index / side) % side];
      const position = cell.map((part, axis) => origin[axis] + 3 * scale * part);
      return { geometries: [shapes[index % 3]], mass, position };
    });
  }

  private query(bodyCount: number): Action {
    const { dice } = this;
    return {
      tick: dice.below(dice.pick(2, this.ticks)),
      body: dice.below(bodyCount),
      call: 'query',
      shape: this.convexShape(),
      position: this.place(this.halfWidth()),
      direction: dice.toward(1),
    };
  }

  private addCharacter(bodies: BodyOptions[], actions: Action[]): void {
    const { dice, scale } = this;
    const [radius, halfHeight] = [Math.min(this.halfWidth(), 50), this.halfWidth() / 2];
    const geometries = [this.geometry({ type: 'capsule', radius, halfHeight })];
    if (dice.chance(0.3))
      geometries.push({ shape: this.convexShape(), position: dice.toward(radius), sensor: dice.chance(0.5) });
    const body = bodies.push({ type: 'kinematic', geometries, position: this.place(scale * dice.pick(1, 4)) }) - 1;
    if (dice.chance(0.3)) actions.push({ tick: 0, body: 0, call: 'weld', parent: body });
    const options = {
      up: dice.maybe(0.2, () => dice.toward(1)),
      maxSlope: dice.maybe(0.2, () => dice.pick(0, 1.5)),
      stepHeight: dice.maybe(0.7, () => dice.pick(0, this.halfWidth())),
      snapDistance: dice.maybe(0.7, () => dice.pick(0, this.halfWidth())),
      mass: dice.maybe(0.5, () => dice.size(1e-4, 1e7)),
      pushForce: dice.maybe(0.5, () => dice.size(1e-3, 1e9)),
    };
    const displacement = dice.toward(dice.pick(Math.min(scale / 4, 1.6), dice.size(1e-5, 1.6)));
    actions.push({ tick: 0, body, call: 'walk', displacement, options });
  }

  private isWild(): boolean {
    return this.dice.chance(this.wildness);
  }

  private halfWidth(): number {
    const { dice, scale } = this;
    return this.isWild() ? dice.size(MIN_SIZE, MAX_SIZE) : rounded(scale * (1 + dice.next()));
  }

  private place(spread: number, from: Triple = this.origin): Triple {
    return this.dice.within(spread).map((part, axis) => from[axis] + part) as Triple;
  }

  private convexShape(halfWidth = (): number => this.halfWidth()): ShapeOptions {
    const { dice } = this;
    const half = [halfWidth(), halfWidth(), halfWidth()];
    const type = dice.pick('sphere', 'box', 'box', 'capsule', 'cylinder', 'hull');
    if (type === 'sphere') return { type, radius: half[0] };
    if (type === 'box') return { type, halfExtents: half };
    if (type === 'cylinder') return { type, radius: half[0], halfHeight: half[1] };
    if (type === 'capsule') return { type, radius: Math.min(half[0], 50), halfHeight: half[1] / 2 };
    const corners = [1, 1, 1, 1, -1, -1, -1, 1, -1, -1, -1, 1, ...dice.within(1), ...dice.within(1)];
    return { type, points: corners.map((part, index) => rounded(part * half[index % 3])) };
  }

  private geometry(shape: ShapeOptions): GeometryOptions {
    const { dice } = this;
    return {
      shape,
      friction: dice.maybe(0.5, () => dice.pick(0, dice.size(0.01, 100))),
      restitution: dice.maybe(0.3, () => dice.pick(0.5, 1)),
      rollingResistance: dice.maybe(0.2, () => dice.size(0.01, 1)),
      frictionRule: dice.maybe(0.1, () => dice.pick('mean', 'min', 'multiply', 'max')),
      restitutionRule: dice.maybe(0.1, () => dice.pick('mean', 'min', 'multiply', 'max')),
      surfaceVelocity: this.isPassive ? undefined : dice.maybe(0.1, () => dice.toward(dice.size(0.01, 400))),
      oneWay: dice.maybe(0.1, () => dice.pick([0, 1, 0], dice.toward(1))),
    };
  }

  private dynamicBody(): BodyOptions {
    const { dice, scale } = this;
    const geometries = [this.geometry(this.convexShape())];
    if (dice.chance(0.2)) {
      const position = dice.toward(this.halfWidth());
      geometries.push({ ...this.geometry(this.convexShape()), position, sensor: dice.maybe(0.1, () => true) });
    }
    const locks = (): boolean[] => [dice.chance(0.5), dice.chance(0.5), dice.chance(0.5)];
    const mass = this.isWild() ? dice.size(1e-4, 1e7) : this.mass;
    const moment = (): number => mass * (this.halfWidth() * 0.6) ** 2;
    return {
      geometries,
      mass,
      inertia: dice.maybe(0.1, () => [moment(), 0, 0, 0, moment(), 0, 0, 0, moment()]),
      minSubsteps: dice.maybe(0.03, () => dice.pick(8, 256)),
      position: this.place(scale * dice.pick(0, 1, 4)),
      rotation: dice.maybe(0.6, () => dice.rotation()),
      velocity: dice.maybe(0.4, () => dice.toward(dice.size(0.01, 400))),
      angularVelocity: dice.maybe(0.3, () => dice.toward(dice.size(0.01, Math.min(8192, 100 / scale)))),
      centerOfMass: dice.maybe(0.1, () => dice.toward(this.halfWidth())),
      linearDamping: dice.maybe(0.1, () => dice.size(0.01, 1000)),
      angularDamping: dice.maybe(0.1, () => dice.size(0.01, 1000)),
      gravityScale: dice.maybe(0.15, () => dice.signed(0.01, 100)),
      lockTranslation: dice.maybe(0.15, locks),
      lockRotation: dice.maybe(0.2, locks),
    };
  }

  /** A shape for a body that is not dynamic, whose top is near y = `half`. */
  private slab(half: number): ShapeOptions {
    const { dice } = this;
    const width = dice.pick(5000, dice.size(0.0005, 5000), 8 * this.scale);
    const type = dice.pick('box', 'box', 'heightfield', 'mesh', 'convex');
    if (type === 'box') return { type, halfExtents: [width, half, width] };
    if (type === 'convex') return this.convexShape();
    const roughness = dice.pick(0, this.scale, width / 2);
    const height = (): number => rounded(half - roughness * dice.next());
    if (type === 'heightfield')
      return { type, rows: 3, columns: 3, cellSize: width, heights: Array.from({ length: 9 }, height) };
    const vertices = [-1, 1].flatMap((x) => [-1, 1].flatMap((z) => [x * width, height(), z * width]));
    return { type, vertices, indices: [0, 1, 2, 2, 1, 3, 0, 2, 1, 2, 3, 1] };
  }

  private ground(): BodyOptions {
    const { dice, origin, scale } = this;
    const half = dice.size(0.0005, 5000);
    return {
      type: dice.pick('static', 'static', 'kinematic'),
      geometries: [this.geometry(this.slab(half))],
      position: [origin[0], origin[1] - half - dice.pick(0, 2, 5) * scale, origin[2]],
    };
  }

  /** It comes down on the others, and goes on through the ground. */
  private press(): BodyOptions {
    const { dice, origin, scale, isPassive } = this;
    const half = this.isWild() ? dice.size(0.0005, 5000) : scale;
    const body: BodyOptions = {
      type: 'kinematic',
      geometries: [this.geometry(this.slab(half))],
      position: [origin[0], origin[1] + half + dice.pick(0, 2) * scale, origin[2]],
      rotation: dice.pick([1, 0, 0, 0], dice.rotation()),
    };
    if (isPassive) return body;
    const velocity = [0, -dice.pick(Math.min(10 * scale, 400), dice.size(0.01, 400)), 0];
    return { ...body, velocity, angularVelocity: dice.maybe(0.3, () => dice.toward(dice.size(0.001, 8192))) };
  }

  private range(): number[] {
    const { dice } = this;
    const [min, max] = [dice.pick(0, -dice.size(0.001, 3)), dice.pick(0, dice.size(0.001, 3))];
    const offset = this.isPassive ? 0 : dice.pick(0, 0, dice.signed(0.1, 10_000));
    return [min + offset, max + offset];
  }

  private joint(bodies: readonly BodyOptions[]): SceneJoint {
    const { dice, isPassive } = this;
    const type = dice.pick('hinge', 'slider', 'ball', 'ball', 'lock', 'distance', 'wheel');
    const bodyA = dice.below(bodies.length);
    const bodyB = (bodyA + 1 + dice.below(bodies.length - 1)) % bodies.length;
    const anchorNear = (body: number): Triple =>
      this.place(this.isWild() ? dice.size(0.001, 230) : this.scale, bodies[body].position as Triple);
    const joint: SceneJoint = {
      type,
      bodyA,
      bodyB,
      anchor: dice.maybe(0.7, () => anchorNear(dice.pick(bodyA, bodyB))),
      // Bodies that overlap and are held together would push each other for ever.
      collide: isPassive ? undefined : dice.maybe(0.3, () => true),
      breakForce: dice.maybe(0.05, () => dice.size(0.001, 1e18)),
    };
    if (type === 'lock') return joint;
    const effort = dice.maybe(0.6, () => dice.size(1e-6, 1e18));
    const speed = isPassive ? 0 : dice.signed(0.01, 400);
    const target = isPassive || type === 'wheel' ? undefined : dice.maybe(0.4, () => dice.signed(0.01, 10_000));
    const isLinear = type === 'slider' || type === 'distance';
    const driven: SceneJoint = {
      ...joint,
      motor: dice.maybe(0.3, () => ({ speed, target, [isLinear ? 'maxForce' : 'maxTorque']: effort })),
      spring: dice.maybe(0.3, () => ({
        hertz: dice.size(0.01, 1000),
        dampingRatio: dice.pick(0, 1, 1000),
        target: type === 'ball' ? undefined : target,
      })),
    };
    if (type === 'distance') {
      const length = isPassive ? undefined : dice.maybe(0.3, () => dice.pick(0, dice.size(0.001, 10_000)));
      const limits = dice.maybe(0.3, () => ({ max: isPassive ? 10_000 : dice.size(0.001, 10_000) }));
      return { ...driven, anchorB: dice.maybe(0.5, () => anchorNear(bodyB)), length, limits };
    }
    const limits = dice.maybe(0.4, () =>
      type === 'ball' ? { cone: dice.size(0.001, 3.14), twist: dice.maybe(0.5, () => this.range()) } : this.range(),
    );
    if (type !== 'wheel') return { ...driven, limits, axis: dice.toward(1) };
    const steering = dice.maybe(0.5, () => ({ target: isPassive ? 0 : dice.signed(0.01, 1.5), maxTorque: effort }));
    return { ...driven, limits, steering, axis: dice.pick([0, 0, 1], [0.6, 0, -0.8]) };
  }

  private wheel(): WheelOptions {
    const { dice } = this;
    const size = (): number => Math.min(2 * this.halfWidth(), 50);
    return {
      position: dice.within(size()),
      radius: size(),
      travel: size(),
      width: dice.maybe(0.3, size),
      hertz: dice.maybe(0.5, () => dice.size(0.01, 30)),
      dampingRatio: dice.maybe(0.3, () => dice.pick(0, 10)),
      maxSteering: dice.maybe(0.5, () => dice.signed(0.01, 1.5)),
      driveForce: dice.maybe(0.5, () => dice.signed(0.001, 1e9)),
      brakeForce: dice.maybe(0.5, () => dice.size(0.001, 1e9)),
      grip: dice.maybe(0.5, () => dice.pick(0, dice.size(0.01, 100))),
    };
  }

  private action(bodyCount: number): Action {
    const { dice } = this;
    const when = { tick: dice.pick(0, dice.below(this.ticks)), body: dice.below(bodyCount) };
    if (this.isPassive || dice.chance(0.3)) {
      const breakImpulse = dice.maybe(0.4, () => dice.size(1e-5, 1e8));
      return { ...when, call: 'weld', parent: dice.below(bodyCount), breakable: dice.chance(0.5), breakImpulse };
    }
    if (dice.chance(0.15)) {
      const controls = {
        throttle: dice.pick(0, 1),
        brake: dice.pick(0, 1),
        steering: dice.pick(0, -1),
        handbrake: dice.chance(0.2),
      };
      return {
        ...when,
        call: 'drive',
        wheels: Array.from({ length: 1 + dice.below(4) }, () => this.wheel()),
        controls,
      };
    }
    const call = dice.pick(
      ...(['applyImpulse', 'applyAngularImpulse', 'applyForce', 'applyTorque', 'setVelocity', 'setPosition'] as const),
      ...(['setMass', 'setType', 'split', 'remove', 'setEnabled', 'moveBy'] as const),
    );
    if (call === 'split' || call === 'remove') return { ...when, call };
    if (call === 'setEnabled') return { ...when, call, value: dice.chance(0.3) };
    if (call === 'moveBy')
      return {
        ...when,
        call,
        offset: dice.toward(dice.size(0.001, 2)),
        rotation: dice.maybe(0.3, () => dice.rotation()),
      };
    if (call === 'setMass') return { ...when, call, value: dice.size(1e-4, 1e7) };
    if (call === 'setType') return { ...when, call, value: dice.pick('dynamic', 'kinematic', 'static') };
    if (call === 'setVelocity') return { ...when, call, value: dice.toward(dice.size(0.01, 400)) };
    if (call === 'setPosition') return { ...when, call, value: this.place(dice.size(0.01, WORLD_EDGE)) };
    return { ...when, call, value: dice.toward(dice.size(1e-6, 1e18)) };
  }
}
