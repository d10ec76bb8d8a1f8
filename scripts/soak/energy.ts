// Watches a scene in which only gravity does work, for energy that comes from nothing.
import type { Body, Vec3, World } from '../../src/index.js';

/** m/s. Overlaps are pushed out, and joints pulled together, at speeds that nothing pays for. */
const FREE_SPEED = 16;
/** In radii of gyration. */
const LONG_LEVER = 200;

function dot(a: Vec3, b: Vec3): number {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

function kineticEnergy({ mass, velocity, angularVelocity: { x, y, z }, inertia }: Body): number {
  const spin = [x, y, z];
  const turning = inertia.reduce((sum, entry, at) => sum + entry * spin[at % 3] * spin[Math.floor(at / 3)], 0);
  return (mass * dot(velocity, velocity) + turning) / 2;
}

/** m²: within a factor of 3, the square of the smallest radius of gyration. */
function leastGyration({ mass, inertia: [xx, xy, xz, , yy, yz, , , zz] }: Body): number {
  const determinant = xx * (yy * zz - yz * yz) - xy * (xy * zz - xz * yz) + xz * (xy * yz - xz * yy);
  return determinant / (xx * yy + xx * zz + yy * zz - xy * xy - xz * xz - yz * yz) / mass;
}

/** Whether a body's length, or its distance from a joint or from its own origin, makes it a needle to the solver. */
function hasLongLever(world: World, body: Body): boolean {
  const { centerOfMass: center, inertia, mass } = body;
  const anchors = world
    .joints()
    .flatMap(({ bodyA, bodyB, anchorA, anchorB }) => (bodyA === body ? anchorA : bodyB === body ? anchorB : []));
  const arms = [body.position, ...anchors].map(({ x, y, z }) => Math.hypot(x - center.x, y - center.y, z - center.z));
  const lever = Math.max(Math.sqrt((inertia[0] + inertia[4] + inertia[8]) / mass), ...arms);
  return lever ** 2 > LONG_LEVER ** 2 * leastGyration(body);
}

export class EnergyWatch {
  /** docs/limits.md says that such a scene may gain energy. */
  readonly hasNeedle: boolean;
  private readonly gravity: Vec3;
  private readonly bodies: Body[];
  private readonly starts: Vec3[];
  /** J: what the scene began with, and what it is given for free. */
  private readonly allowance: number;
  /** J: the most that each body has gained by falling. */
  private readonly falls: number[];

  constructor(world: World) {
    this.gravity = world.gravity;
    this.bodies = world.bodies().filter(({ type }) => type === 'dynamic');
    this.hasNeedle = this.bodies.some((body) => hasLongLever(world, body));
    this.starts = this.bodies.map(({ centerOfMass }) => centerOfMass);
    this.falls = this.bodies.map(() => 0);
    // The position lags the velocity, so a tick's worth of gravity is not yet in the fall.
    const freeSpeed = (body: Body): number =>
      FREE_SPEED + (Math.abs(body.gravityScale) * Math.sqrt(dot(this.gravity, this.gravity))) / world.tickRate;
    this.allowance = this.bodies.reduce(
      (sum, body) => sum + kineticEnergy(body) + (body.mass * freeSpeed(body) ** 2) / 2,
      0,
    );
  }

  /** The kinetic energy, as a multiple of all that can account for it. Call this after every tick. */
  ratio(): number {
    let [kinetic, accounted] = [0, this.allowance];
    this.bodies.forEach((body, index) => {
      const drop = dot(this.gravity, body.centerOfMass) - dot(this.gravity, this.starts[index]);
      const weight = body.mass * body.gravityScale;
      this.falls[index] = Math.max(this.falls[index], weight * drop);
      kinetic += kineticEnergy(body);
      accounted += this.falls[index];
    });
    return kinetic === 0 ? 0 : kinetic / accounted;
  }
}
