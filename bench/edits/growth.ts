// Calls on one part of a large thing, which should cost the same at any size.
import { type Body, type GeometryOptions, World } from 'cairn-physics';
import { percentile } from '../figures.js';
import { millisecondsOf } from '../peers/measures/player.js';

export const SIZES = [200, 2000];
const CALLS = 100;
const ROW = 45;

type Floor = 'static' | 'kinematic';

interface Yard {
  readonly world: World;
  readonly floor: Body;
  readonly crates: Body[];
}

function tile(index: number, y = -0.25): GeometryOptions {
  const position = [2 * (index % ROW) - ROW, y, 2 * Math.floor(index / ROW) - ROW];
  return { shape: { type: 'box', halfExtents: [0.9, 0.25, 0.9] }, position };
}

/** A floor of so many tiles, with a crate merged on each. */
function yardOf(type: Floor, size: number): Yard {
  const world = new World({ mergeSplit: true });
  const floor = world.createBody({ type, geometries: Array.from({ length: size }, (_, index) => tile(index)) });
  const crates = Array.from({ length: size }, (_, index) =>
    world.createBody({ shape: { type: 'box', halfExtents: [0.25, 0.25, 0.25] }, position: tile(index, 0.25).position }),
  );
  for (let tick = 0; tick < 60; tick++) world.step();
  if (!crates.every((crate) => crate.isMerged)) throw new Error('The crates have not merged.');
  return { world, floor, crates };
}

/** Each gives the call to make for an index. */
const EDITS: Record<string, (yard: Yard) => (index: number) => unknown> = {
  '`groupOf(crate).parent`':
    ({ world, crates }) =>
    (index) =>
      world.mergeSplit.groupOf(crates[index])?.parent,
  '`addGeometry`':
    ({ floor }) =>
    (index) =>
      floor.addGeometry(tile(index, 5)),
  '`setFriction`': ({ floor: { geometries } }) => {
    return (index) => geometries[index].setFriction(0.75);
  },
  '`setMask`': ({ floor: { geometries } }) => {
    return (index) => geometries[index].setMask(3);
  },
  '`setDensity`': ({ floor: { geometries } }) => {
    return (index) => geometries[index].setDensity(500);
  },
  '`removeGeometry`': ({ floor }) => {
    const { geometries } = floor;
    return (index) => floor.removeGeometry(geometries[index]);
  },
  '`removeBody` of a crate':
    ({ world, crates }) =>
    (index) =>
      world.removeBody(crates[index]),
  '`createJoint` and `removeJoint`':
    ({ world, floor, crates }) =>
    (index) =>
      world.removeJoint(world.createJoint({ type: 'lock', bodyA: crates[index], bodyB: floor })),
};

/** µs a call at each size: the median of 11 rounds, each from the same checkpoint, after five that warm up. */
export function measureGrowth(): Record<string, number[]> {
  const rows: Record<string, number[]> = {};
  for (const type of ['static', 'kinematic'] as const) {
    const yards = SIZES.map((size) => yardOf(type, size));
    const starts = yards.map(({ world }) => world.checkpoint());
    for (const [name, prepare] of Object.entries(EDITS)) {
      const timeRound = (yard: Yard, place: number): number => {
        yard.world.restore(starts[place]);
        const call = prepare(yard);
        const work = (): void => {
          for (let index = 0; index < CALLS; index++) call(index);
        };
        return (1000 * millisecondsOf(work)) / CALLS;
      };
      const rounds = Array.from({ length: 16 }, () => yards.map(timeRound)).slice(5);
      rows[`${name}, ${type}`] = SIZES.map((_, place) =>
        percentile(
          rounds.map((round) => round[place]),
          0.5,
        ),
      );
    }
  }
  return rows;
}
