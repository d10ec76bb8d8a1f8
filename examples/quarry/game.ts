// The rules. They know nothing of networks or screens, so `cairn verify --game` and `cairn synctest` run them too.
import { defineGame, math, type World } from 'cairn-physics';
import { box, buildLoader, buildTruck, drive, GROUND, PAD, ROCK, WALL } from './machines.js';
import { countAbsence, machineOf, takeFreeSeat, VACANT } from './seats.js';

/** Two drive, and the rest watch. */
export const PLAYERS = 8;
const ROCKS = 48;
const BAY = [9, 0, 0];
/** Ticks for which a rock lies on the pad before it goes back to the bay. */
const LYING_TICKS = 300;
/** Ticks for which a hash stays on screen, so that two people can compare theirs. */
const LANDMARK_TICKS = 600;
const PARKED = { throttle: 0, steer: 0, lift: 0, tilt: 0 };

const clamp = (value: number, least: number, most: number): number => Math.max(least, Math.min(value, most));

function addRock(world: World, index: number): void {
  // `world.random`, unlike `Math.random`, gives every peer the same numbers.
  const jitter = (): number => 0.15 * world.random.next();
  const points = Array.from({ length: 8 }, (_, corner) =>
    [1, 2, 4].map((bit) => (corner & bit ? 1 : -1) * (0.12 + jitter())),
  );
  const place = [0.7 * (index % 3) - 0.7, 0.4 + 0.6 * Math.floor(index / 12), 0.7 * (Math.floor(index / 3) % 4) - 1.05];
  const shape = { type: 'hull', points: points.flat() } as const;
  world.createBody({ shape, position: math.add(BAY, place), density: 2600, friction: 0.7, tag: ROCK });
}

export default defineGame({
  name: 'quarry-for-two',
  version: 2,
  world: { mergeSplit: true },
  input: { throttle: 'axis', steer: 'axis', lift: 'axis', tilt: 'axis' },
  actions: { take: {} },

  setup(world, { players }) {
    world.createBody({ type: 'static', geometries: [box([500, 1, 500], [0, -1, 0])], tag: GROUND });
    const sides = [-2, 2].map((z) => box([1.3, 0.7, 0.25], [0, 0.7, z]));
    const geometries = [box([0.25, 0.7, 2.25], [1.55, 0.7, 0]), ...sides];
    world.createBody({ type: 'static', position: BAY, geometries, tag: WALL });
    world.createBody({ type: 'static', ...box([5, 0.05, 4], [24, 0, -9]), sensor: true, tag: PAD });
    for (let index = 0; index < ROCKS; index++) addRock(world, index);
    return {
      machines: [buildLoader(world, [0, 0, 0]), buildTruck(world, [-4, 0, -9])],
      seats: [{ ...VACANT }, { ...VACANT }],
      wasConnected: new Array<boolean>(players).fill(false),
      /** rad. The bucket's is against the ground. */
      angles: { boom: 0, bucket: 0, bed: 0 },
      delivered: [] as { rock: number; tick: number }[],
      score: 0,
      landmark: { tick: 0, hash: '' },
    };
  },

  update(world, state, inputs, { connected, actions }) {
    const { seats, angles, machines, delivered } = state;
    if (world.tick % LANDMARK_TICKS === 0) state.landmark = { tick: world.tick, hash: world.hash() };

    // A newcomer gets a machine that is free. Anyone else has to ask.
    countAbsence(seats, connected);
    connected.forEach((isHere, player) => {
      if (isHere && !state.wasConnected[player] && machineOf(seats, player) < 0) takeFreeSeat(seats, player);
    });
    state.wasConnected = [...connected];
    for (const { player } of actions) takeFreeSeat(seats, player);

    const [loader, truck] = seats.map(({ driver, away }) => (driver === null || away > 0 ? PARKED : inputs[driver]));
    angles.boom = clamp(angles.boom + loader.lift / 120, 0, 1.3);
    // The bucket tips no farther than the ground allows, so it is level when the boom is down.
    angles.bucket = clamp(angles.bucket + loader.tilt / 60, -0.7 * angles.boom, 0.7);
    angles.bed = clamp(angles.bed + truck.lift / 180, 0, 1.15);
    drive(world, machines[0], loader.throttle, loader.steer, [angles.boom, angles.bucket - angles.boom]);
    drive(world, machines[1], truck.throttle, truck.steer, [angles.bed]);

    for (const event of world.events) {
      if (event.type !== 'sensorEnter' || world.getBody(event.visitor)?.tag !== ROCK) continue;
      if (delivered.some(({ rock }) => rock === event.visitor)) continue;
      delivered.push({ rock: event.visitor, tick: world.tick });
      state.score++;
    }
    if (world.tick % 20 === 0 && delivered.length > 0 && world.tick > delivered[0].tick + LYING_TICKS) {
      const [{ rock }] = delivered.splice(0, 1);
      world.getBody(rock)?.setPosition(math.add(BAY, [0.5, 4, world.random.int(-1, 1)]));
    }
  },
});
