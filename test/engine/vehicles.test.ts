import { World } from 'cairn-physics';
import { describe, expect, it } from 'vitest';
import { addFloor, ball, run, size } from '../support/scenes.js';

const G = 9.81;

describe('a car', () => {
  function build(chassisMass, wheelMass) {
    const world = new World({ checked: true });
    addFloor(world, { friction: 1 });
    const chassis = world.createBody({
      shape: { type: 'box', halfExtents: [2, 0.25, 0.8] },
      position: [0, 0.9, 0],
      mass: chassisMass,
    });
    const wheels = [1.5, -1.5].flatMap((x) =>
      [1, -1].map((z) => {
        const bodyB = world.createBody({ shape: ball(0.4), position: [x, 0.4, z], mass: wheelMass, friction: 1 });
        const spring = { hertz: 1.5, dampingRatio: 0.5 };
        return world.createJoint({
          type: 'wheel',
          bodyA: chassis,
          bodyB,
          axis: [0, 0, -1],
          spring,
          limits: [-0.3, 0.3],
          steering: x > 0,
        });
      }),
    );
    run(world, 150);
    return { world, chassis, wheels };
  }

  it.each([
    [1000, 25],
    [30_000, 150],
  ])('of %d kg on %d kg wheels sags, speeds up and steers as physics says', (chassisMass, wheelMass) => {
    const { world, chassis, wheels } = build(chassisMass, wheelMass);
    const sag = G / (3 * Math.PI) ** 2;
    for (const wheel of wheels) expect(wheel.position / sag).toBeCloseTo(1, 1.4);
    const maxTorque = chassisMass / 5;
    for (const wheel of wheels) wheel.setMotor({ speed: 10, maxTorque });
    run(world, 60);
    expect(chassis.velocity.x / ((4 * maxTorque) / 0.4 / (chassisMass + 4 * 1.4 * wheelMass))).toBeCloseTo(1, 1.2);
    for (const wheel of wheels.slice(0, 2)) wheel.setMotor(null);
    // Ackermann steering, for a circle of 9 m through the middle of the rear axle.
    wheels[0].setSteering(Math.atan(3 / 10));
    wheels[1].setSteering(Math.atan(3 / 8));
    for (const wheel of wheels.slice(2)) wheel.setMotor({ speed: 10, maxTorque: maxTorque / 8 });
    run(world, 120);
    expect(wheels[0].steeringAngle).toBeCloseTo(Math.atan(3 / 10), 2);
    expect((chassis.angularVelocity.y * Math.hypot(9, 1.5)) / size(chassis.velocity)).toBeCloseTo(1, 1);
  });
});

it('keeps a car with unsteered rear wheels on its heading at speed', () => {
  const world = new World();
  world.createBody({ type: 'static', shape: { type: 'box', halfExtents: [200, 1, 200] }, position: [0, -1, 0] });
  const shape = { type: 'box', halfExtents: [2, 0.2, 0.7] };
  const chassis = world.createBody({ shape, position: [0, 0.7, 0], mass: 1200, angularVelocity: [0, 0.01, 0] });
  const tyre = { shape: { type: 'cylinder', radius: 0.4, halfHeight: 0.15 }, rotation: [1, 0, 0, 1], friction: 2 };
  for (const x of [1.4, -1.4]) {
    for (const z of [-0.9, 0.9]) {
      world.createJoint({
        type: 'wheel',
        bodyA: chassis,
        bodyB: world.createBody({ ...tyre, position: [x, 0.4, z], mass: 20 }),
        axis: [0, 0, -1],
        spring: { hertz: 1.5, dampingRatio: 0.4 },
        motor: { speed: 70, maxTorque: 500 },
        steering: x > 0,
      });
    }
  }
  run(world, 540);
  expect(chassis.velocity.x).toBeGreaterThan(27);
  expect(Math.abs(chassis.velocity.z)).toBeLessThan(0.1);
});
