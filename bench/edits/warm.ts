// The calls that games make at every tick, once the runtime has compiled them.
import { World } from 'cairn-physics';
import { bytesAllocatedBy } from '../heap.js';
import { millisecondsOf } from '../peers/measures/player.js';

const CALLS = 20_000;

/** Each is given 0 and 1 in turn, so that every call changes something. */
function callsOfAGame(): Record<string, (turn: number) => unknown> {
  const world = new World();
  const shape = { type: 'box', halfExtents: [0.5, 0.25, 1] } as const;
  const body = world.createBody({ shape, rotation: [1, 2, 3, 4], angularVelocity: [1, 2, 3] });
  const post = world.createBody({ type: 'kinematic', shape, position: [5, 0, 0] });
  const joint = world.createJoint({ type: 'hinge', bodyA: post, bodyB: body, axis: [1, 0, 0] });
  const vectors = [
    { x: 1.5, y: 0.1, z: -2 },
    { x: -1.5, y: -0.1, z: 2 },
  ];
  const motors = [1.5, -1.5].map((speed) => ({ speed, maxTorque: 100 }));
  return {
    '`setVelocity`': (turn) => body.setVelocity(vectors[turn]),
    '`setAngularVelocity`': (turn) => body.setAngularVelocity(vectors[turn]),
    '`applyForce`': (turn) => body.applyForce(vectors[turn]),
    '`applyImpulse`': (turn) => body.applyImpulse(vectors[turn]),
    '`applyImpulse` at a point': (turn) => body.applyImpulse(vectors[turn], vectors[0]),
    '`setMotor`': (turn) => joint.setMotor(motors[turn]),
    '`setPosition`': (turn) => post.setPosition(vectors[turn]),
    '`position`': () => body.position,
    '`rotation`': () => body.rotation,
    '`velocity`': () => body.velocity,
  };
}

/** µs and bytes a call. */
export function measureWarm(): Record<string, number[]> {
  const rows = Object.entries(callsOfAGame()).map(([name, call]) => {
    const work = (): void => {
      for (let index = 0; index < CALLS; index++) call(index & 1);
    };
    work();
    return [name, [(1000 * millisecondsOf(work)) / CALLS, Math.round(bytesAllocatedBy(work) / CALLS)]];
  });
  return Object.fromEntries(rows);
}
