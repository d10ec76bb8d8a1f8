// What a game's own code pays for determinism, beside what it would use otherwise.
import { defineGame, math, Simulation } from 'cairn-physics';
import { Quaternion, Vector3 } from 'three';
import { millisecondsOf } from '../peers/measures/player.js';

/** In ms a call: the best of five runs, for each function in turn. */
function timeCalls(count: number, ...calls: ((index: number) => unknown)[]): number[] {
  const kept: unknown[] = [];
  const best = calls.map(() => Infinity);
  for (let round = 0; round < 5; round++) {
    for (const [place, call] of calls.entries()) {
      const ms = millisecondsOf(() => {
        for (let index = 0; index < count; index++) kept[index & 7] = call(index);
      });
      best[place] = Math.min(best[place], ms / count);
    }
  }
  return best;
}

/** A tick that changes a state and hashes it, less one with no state to speak of. */
function timeState(data: unknown): number[] {
  const tickOf = (held: unknown): (() => unknown) => {
    const setup = () => ({ count: 0, held });
    const simulation = new Simulation(defineGame({ name: 'state', setup, update: (_, state) => void state.count++ }));
    return () => [simulation.step(), simulation.hash()];
  };
  const [full, empty, plain] = timeCalls(40, tickOf(data), tickOf(0), () => JSON.parse(JSON.stringify(data)));
  return [JSON.stringify(data).length / 1000, 1000 * (full - empty), (full - empty) / plain];
}

export function measureState(): Record<string, number[]> {
  const units = Array.from({ length: 1000 }, (_, id) => ({
    id,
    name: `unit ${id}`,
    health: 100 - (id % 37),
    isAlive: id % 5 > 0,
    target: { x: id / 8, y: 0.5, z: id * 0.37 },
    items: [id % 7, id % 11, id % 13],
  }));
  const grid = Array.from({ length: 100 }, (_, row) =>
    Array.from({ length: 100 }, (_, column) => (row * column) % 300),
  );
  return { '1,000 records': timeState(units), 'a grid of 10,000 integers': timeState(grid) };
}

export function measureMath(): Record<string, number[]> {
  const points = Array.from({ length: 64 }, (_, index) => new Vector3(index / 7, 1.3 - index / 3, 0.1 + index));
  const turns = points.map((point, index) => new Quaternion().setFromAxisAngle(point.clone().normalize(), index / 9));
  const [point, turn] = [(index: number) => points[index & 63], (index: number) => turns[index & 63]];
  const value = (index: number): number => 0.1 + (index & 255) / 37;
  // Like `math`, three.js is made to give a new object.
  const pairs: Record<string, ((index: number) => unknown)[]> = {
    add: [
      (at) => math.add(point(at), point(at + 1)),
      (at) =>
        point(at)
          .clone()
          .add(point(at + 1)),
    ],
    cross: [
      (at) => math.cross(point(at), point(at + 1)),
      (at) =>
        point(at)
          .clone()
          .cross(point(at + 1)),
    ],
    dot: [(at) => math.dot(point(at), point(at + 1)), (at) => point(at).dot(point(at + 1))],
    length: [(at) => math.length(point(at)), (at) => point(at).length()],
    normalize: [(at) => math.normalize(point(at)), (at) => point(at).clone().normalize()],
    rotate: [(at) => math.rotate(turn(at), point(at)), (at) => point(at).clone().applyQuaternion(turn(at))],
    multiply: [
      (at) => math.multiply(turn(at), turn(at + 1)),
      (at) =>
        turn(at)
          .clone()
          .multiply(turn(at + 1)),
    ],
    fromAxisAngle: [
      (at) => math.fromAxisAngle(point(at), value(at)),
      (at) => new Quaternion().setFromAxisAngle(point(at).clone().normalize(), value(at)),
    ],
    slerp: [
      (at) => math.slerp(turn(at), turn(at + 9), 0.3),
      (at) =>
        turn(at)
          .clone()
          .slerp(turn(at + 9), 0.3),
    ],
    sin: [(at) => math.sin(value(at)), (at) => Math.sin(value(at))],
    atan2: [(at) => math.atan2(value(at), 2), (at) => Math.atan2(value(at), 2)],
    exp: [(at) => math.exp(value(at)), (at) => Math.exp(value(at))],
    pow: [(at) => math.pow(value(at), 1.7), (at) => value(at) ** 1.7],
  };
  return Object.fromEntries(
    Object.entries(pairs).map(([name, calls]) => [`\`${name}\``, timeCalls(20_000, ...calls).map((ms) => 1e6 * ms)]),
  );
}
