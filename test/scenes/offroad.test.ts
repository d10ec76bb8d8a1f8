// @module-tag slow
import { math, Simulation } from 'cairn-physics';
import { expect, test } from 'vitest';
import { createBots } from '../../src/replay/bots.js';
import { hillHeight, offroad, PICKUP } from '../../src/scenes/offroad.js';
import { size } from '../support/scenes.js';
import { dynamicBodies, isAtRest, pointOf } from './support.js';

const { topSpeed: MAX_SPEED, travel: TRAVEL, turningRadius: TURNING_RADIUS, wheelbase: WHEELBASE } = PICKUP;
const WHEEL_RADIUS = PICKUP.wheel.radius;

/** m. The height field is flat between its points, where the hills curve. */
const GRID_ERROR = 0.15;

function expectSound(world, { chassis, wheels }) {
  expect(math.rotate(world.getBody(chassis).rotation, [0, 1, 0]).y).toBeGreaterThan(0.9);
  for (const wheel of wheels.map((id) => world.getJoint(id))) {
    const { x, y, z } = wheel.bodyB.position;
    expect(y - hillHeight(x, z)).toBeGreaterThan(WHEEL_RADIUS - GRID_ERROR);
    expect(Math.abs(wheel.position)).toBeLessThan(TRAVEL + 0.01);
    const offset = math.rotate(math.invert(wheel.bodyA.rotation), math.subtract(wheel.anchorB, wheel.anchorA));
    expect(Math.hypot(offset.x, offset.z)).toBeLessThan(0.005);
  }
}

/** A truck that has landed and stands with its brake on. */
function parkedTruck() {
  const sim = new Simulation(offroad, { checked: true });
  const [truck] = sim.state.trucks;
  const drive = (ticks: number, input: object, afterTick = () => {}) => {
    for (let done = 0; done < ticks; done++) {
      sim.step([{ throttle: 0, steer: 0, brake: false, ...input }]);
      expectSound(sim.world, truck);
      afterTick();
    }
  };
  drive(150, { brake: true });
  const wheels = truck.wheels.map((id) => sim.world.getJoint(id));
  return { world: sim.world, chassis: sim.world.getBody(truck.chassis), wheels, drive };
}

test('a braked truck sleeps on a slope, sagging as a spring of 1.5 Hz does', () => {
  const { world, wheels } = parkedTruck();
  expect(isAtRest(world)).toBe(true);
  const sag = wheels.reduce((sum, { position }) => sum + position, 0) / 4;
  expect(sag / (9.81 / (2 * Math.PI * 1.5) ** 2)).toBeCloseTo(1, 1);
});

test.each([1, -1])('at throttle %d it reaches its top speed with rolling wheels, and brakes to rest', (throttle) => {
  const { world, chassis, wheels, drive } = parkedTruck();
  drive(270, { throttle });
  expect(chassis.position.x * throttle).toBeGreaterThan(18);
  expect(Math.abs(chassis.position.z)).toBeLessThan(2);
  expect(size(chassis.velocity) / MAX_SPEED).toBeCloseTo(1, 1);
  for (const { speed } of wheels) expect((speed * WHEEL_RADIUS) / size(chassis.velocity)).toBeCloseTo(throttle, 1);
  const start = chassis.position;
  drive(210, { brake: true });
  // Friction of about 1 stops it in v² ÷ 2g = 3.3 m on the flat.
  expect(math.distance(start, chassis.position)).toBeGreaterThan(2.5);
  expect(math.distance(start, chassis.position)).toBeLessThan(5);
  expect(isAtRest(world)).toBe(true);
});

test.each([1, -1])('at steer %d it follows the circle that its wheels aim for', (steer) => {
  const { chassis, drive } = parkedTruck();
  drive(60, { throttle: 0.4, steer });
  const rearAxle = () => pointOf(chassis, [-WHEELBASE / 2, 0, 0]);
  let [last, travelled, turned] = [rearAxle(), 0, 0];
  drive(360, { throttle: 0.4, steer }, () => {
    travelled += math.distance(last, rearAxle());
    turned -= chassis.angularVelocity.y / 60;
    last = rearAxle();
  });
  expect(travelled / (6 * 0.4 * MAX_SPEED)).toBeCloseTo(1, 1);
  expect(travelled / turned / TURNING_RADIUS).toBeCloseTo(steer, 1);
});

test('trucks stay whole, upright and on the ground under the inputs of bots', () => {
  const sim = new Simulation(offroad, { checked: true, players: 3 });
  const nextInputs = createBots(offroad.input, 3, 'rough');
  expect(dynamicBodies(sim.world)).toHaveLength(15);
  while (sim.tick < 360) {
    sim.step(nextInputs());
    for (const truck of sim.state.trucks) expectSound(sim.world, truck);
  }
});
