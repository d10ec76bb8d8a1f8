import { math, Simulation } from 'cairn-physics';
import { expect, test } from 'vitest';
import { LIMITS } from '../../src/scenes/ragdoll.js';
import { RISE, ragdolls, STEPS, TREAD } from '../../src/scenes/ragdolls.js';
import { dynamicBodies, energyOf, isAtRest, pointOf } from './support.js';

const { waist, neck, shoulder, elbow, hip, knee } = LIMITS;
/** In the order in which a ragdoll's joints are made. */
const JOINT_LIMITS = [waist, neck, shoulder, elbow, shoulder, elbow, hip, knee, hip, knee];

const floorUnder = ({ x }) => RISE * Math.min(Math.max(Math.ceil(-x / TREAD), 0), STEPS);

/** Measures a joint from the poses of its bodies alone. It is called while they are still unturned. */
function gauge({ type, bodyA, bodyB, anchorA }, index: number) {
  const limits = JOINT_LIMITS[index % JOINT_LIMITS.length];
  const [inA, inB] = [bodyA, bodyB].map(({ position }) => math.subtract(anchorA, position));
  const bone = math.normalize(math.scale(inB, -1));
  // An elbow brings the hand forward, and a knee takes the foot back.
  const axis = type === 'ball' ? bone : math.cross(bone, [limits === elbow ? 1 : -1, 0, 0]);
  const { cone, twist: range } = type === 'ball' ? limits : { cone: 0, twist: limits };
  return () => {
    const turn = math.multiply(math.invert(bodyA.rotation), bodyB.rotation);
    const swing = Math.acos(Math.min(math.dot(axis, math.rotate(turn, axis)), 1));
    const twist = 2 * Math.atan(math.dot(axis, [turn.x, turn.y, turn.z]) / turn.w);
    return {
      gap: math.distance(pointOf(bodyA, inA), pointOf(bodyB, inB)),
      pastLimit: Math.max(swing - cone, range[0] - twist, twist - range[1]),
      isAtCone: type === 'ball' && swing > cone - 0.01,
    };
  };
}

test('ragdolls fall down the stairs, and come to rest with their joints closed and within limits', {
  tags: ['slow'],
}, () => {
  const sim = new Simulation(ragdolls, { seed: 'a', checked: true });
  const { world } = sim;
  const gauges = world.joints().map(gauge);
  expect(gauges).toHaveLength(40);
  const worst = (name: string) => Math.max(...gauges.map((measure) => measure()[name]));
  const firstEnergy = energyOf(world);
  let hasReachedCone = false;
  while (!isAtRest(world) && sim.tick < 900) {
    sim.step();
    if (sim.tick % 3 !== 0) continue;
    hasReachedCone ||= worst('isAtCone') > 0;
    expect(worst('gap')).toBeLessThan(0.03);
    expect(worst('pastLimit')).toBeLessThan(0.2);
    expect(energyOf(world)).toBeLessThan(firstEnergy);
    for (const { position } of dynamicBodies(world)) expect(position.y).toBeGreaterThan(floorUnder(position));
  }
  expect({ isAtRest: isAtRest(world), hasReachedCone }).toEqual({ isAtRest: true, hasReachedCone: true });
  expect(worst('gap')).toBeLessThan(0.003);
  expect(worst('pastLimit')).toBeLessThan(0.02);
  for (const id of sim.state.pelvises) expect(world.getBody(id).position.y).toBeLessThan(STEPS * RISE);
});
