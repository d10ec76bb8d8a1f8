// Watches a scene in which only gravity does work, for energy that comes from nothing.
import type { Body, Vec3, World } from '../../src/index.js';

/** m/s. Overlaps are pushed out, and joints pulled together, at speeds that nothing pays for. */
const FREE_SPEED = 16;

function dot(a: Vec3, b: Vec3): number {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

function kineticEnergy({ mass, velocity, angularVelocity: { x, y, z }, inertia }: Body): number {
  const spin = [x, y, z];
  const turning = inertia.reduce((sum, entry, at) => sum + entry * spin[at % 3] * spin[Math.floor(at / 3)], 0);
  return (mass * dot(velocity, velocity) + turning) / 2;
}

export class EnergyWatch {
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
