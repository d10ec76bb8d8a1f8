import { expect, it } from 'vitest';
import { ball, run } from '../support/scenes.js';
import { createSpace, slab } from '../support/worlds.js';

const RESTITUTION = 0.9;
/** m. They make the hit fall in different parts of a tick. */
const LEADS = [0, 0.02, 0.04, 0.06];

it.each([
  ['a lock', { type: 'lock' }],
  ['a braked hinge', { type: 'hinge', axis: [0, 0, 1], motor: { speed: 0 } }],
])('a ball bounces off a light paddle on %s as off a wall', (_, joint) => {
  for (const lead of LEADS) {
    const world = createSpace();
    const paddle = world.createBody({ shape: slab(0.3, 0.03, 0.1), mass: 1 });
    world.createJoint({ ...joint, bodyA: world.createBody({ type: 'static' }), bodyB: paddle, anchor: [-0.3, 0, 0] });
    const position = [0.15, 0.5 + lead, 0];
    const body = world.createBody({
      shape: ball(0.05),
      position,
      velocity: [0, -5, 0],
      mass: 0.5,
      restitution: RESTITUTION,
    });
    run(world, 30);
    expect(body.velocity.y / 5).toBeCloseTo(RESTITUTION, 1.7);
  }
});

it.each(['lock', 'distance', 'ball'])('two balls on a %s joint bounce off a wall as one', (type) => {
  for (const lead of LEADS) {
    const world = createSpace();
    world.createBody({ type: 'static', shape: slab(0.1, 5, 5), position: [1, 0, 0] });
    const [bodyA, bodyB] = [lead, lead - 0.3].map((x) =>
      world.createBody({ shape: ball(0.1), position: [x, 0, 0], velocity: [3, 0, 0], restitution: RESTITUTION }),
    );
    world.createJoint({ type, bodyA, bodyB });
    run(world, 60);
    for (const { velocity } of [bodyA, bodyB]) expect(-velocity.x / 3).toBeCloseTo(RESTITUTION, 1.7);
  }
});
