// A game that fills every table of a snapshot, and makes every kind of call.
import { defineGame, Simulation } from 'cairn-physics';
import older from '../fixtures/format-1/game.js';

const cube = { type: 'box', halfExtents: [0.25, 0.25, 0.25] } as const;
const WHEELS = [-1, 1].flatMap((x) =>
  [-0.5, 0.5].map((z) => ({
    position: [x, 0, z],
    radius: 0.3,
    width: x > 0 ? 0.2 : 0,
    driveForce: 50,
    maxSteering: 0.5,
  })),
);

function addNewerThings(world) {
  const add = (shape, position, more = {}) => world.createBody({ shape, position, ...more });
  const slab = { type: 'box', halfExtents: [1, 0.1, 1] };
  const [belt] = add(slab, [10, 0.1, -20], { type: 'static' }).geometries;
  belt.setSurfaceVelocity([1, 0, 0]);
  belt.setOneWay([0, 1, 0]);
  belt.setFrictionRule('max');
  belt.setRestitutionRule('min');
  const parcel = add(cube, [10, 0.45, -20]);
  parcel.setInertia([2, 0, 0, 0, 3, 0, 0, 0, 4]);
  parcel.setMinSubsteps(16);
  world.mergeSplit.merge(add(cube, [10, 1, -20]), parcel, { breakImpulse: 500 });
  add(cube, [14, 3, -20]).setEnabled(false);
  // A loaded raft, which has a shadow for each crate.
  add(slab, [-10, 0.1, -20], { friction: 0, velocity: [0.5, 0, 0] });
  for (const y of [0.45, 0.95]) add(cube, [-10, y, -20], { velocity: [0.5, 0, 0] });
  return {
    lift: add(slab, [18, 1, -20], { type: 'kinematic' }).id,
    car: add(slab, [24, 0.5, -20], { mass: 100 }).id,
    hero: add({ type: 'capsule', radius: 0.3, halfHeight: 0.6 }, [30, 0.91, -20], { type: 'kinematic' }).id,
  };
}

export const game = defineGame({
  ...older,
  input: { ...older.input, aim: 'angle' },
  actions: { say: { text: { maxLength: 20 }, isLoud: 'button' }, place: { x: { min: -5, max: 5 } } },
  setup: (world, context) => ({ ...older.setup(world, context), newer: addNewerThings(world) }),
  update(world, state, inputs, context) {
    older.update(world, state, inputs, context);
    const [lift, car, hero] = ['lift', 'car', 'hero'].map((name) => world.getBody(state.newer[name]));
    lift.moveTo([18, 1 + world.tick / 64, -20], [0, 0, 0, 1]);
    world.driveVehicle(car, WHEELS, { throttle: inputs[0].push, steering: 0.25, ignore: [lift] });
    world.moveCharacter(hero, [0.05, -0.05, 0]);
    for (const { x } of context.actions.filter(({ type }) => type === 'place'))
      world.createBody({
        shape: { type: 'hull', points: [0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 2] },
        position: [x, 0, -30],
      });
  },
});

export const newSimulation = () => new Simulation(game, { players: 2, config: { title: 'a' } });

export function play(sim, ticks: number): void {
  for (let left = ticks; left > 0; left--) {
    const { tick } = sim;
    const input = { push: (tick % 5) / 4, jump: tick % 3 === 0, gear: tick % 4, aim: tick / 7 };
    const actions = [
      { player: 0, type: 'say', text: 'på', isLoud: true },
      { player: 0, type: 'place', x: 2 },
    ];
    sim.step([input, tick % 2 ? null : {}], tick === 1 ? actions : []);
  }
}
