import { defineGame, math } from 'cairn-physics';

const CORNERS = [
  [1.4, 0.8],
  [1.4, -0.8],
  [-1.4, 0.8],
  [-1.4, -0.8],
];

/** Each player drives a car on four springs, which pushes its body five times a tick. */
export const cars = defineGame({
  name: 'cars',
  input: { steer: 'axis', throttle: 'axis', brake: 'button' },
  setup(world, { players }) {
    world.createBody({ type: 'static', shape: { type: 'box', halfExtents: [2000, 1, 2000] }, position: [0, -1, 0] });
    const shape = { type: 'box', halfExtents: [2, 0.3, 0.9] } as const;
    const cars = Array.from(
      { length: players },
      (_, slot) =>
        world.createBody({ shape, position: [0, 1, 4 * slot], mass: 1000, linearDamping: 0.3, angularDamping: 2 }).id,
    );
    return { cars };
  },
  update(world, state, inputs) {
    state.cars.forEach((id, slot) => {
      const car = world.getBody(id);
      if (!car) return;
      const { steer, throttle, brake } = inputs[slot];
      const { position, rotation, velocity } = car;
      const forward = math.rotate(rotation, [1, 0, 0]);
      const drive = brake ? 0 : 1500 * throttle;
      for (const [x, z] of CORNERS) {
        const point = math.add(position, math.rotate(rotation, [x, 0, z]));
        const spring = Math.max(0, 12_000 * (1 - point.y) - 1000 * velocity.y);
        car.applyForce([drive * forward.x, spring, drive * forward.z], point);
      }
      car.applyTorque([0, 4000 * steer, 0]);
    });
  },
});

/** Sticks that move at every tick: as hands move them, or to anywhere at all. */
export function sticks(kind: 'smooth' | 'random', players: number) {
  let [tick, seed] = [0, 1];
  const random = (): number => {
    seed = (seed * 48_271) % 0x7fff_ffff;
    return (2 * seed) / 0x7fff_ffff - 1;
  };
  const axis = (phase: number): number =>
    kind === 'random' ? random() : Math.sin(tick / (20 + phase) + phase) + random() / 50;
  return () => {
    tick++;
    return Array.from({ length: players }, (_, slot) => ({
      steer: axis(slot),
      throttle: axis(slot + 9),
      brake: axis(slot + 30) > 0.8,
    }));
  };
}
