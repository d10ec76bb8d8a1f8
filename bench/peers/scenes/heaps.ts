import { bin, body, box, drop, randomIntegers } from './parts.js';
import { type HeightField, HZ, type Scene, type Shape, type Vec } from './scene.js';

const MIXED: Shape[] = [
  box(0.25, 0.25, 0.25),
  { kind: 'sphere', radius: 0.25 },
  { kind: 'capsule', radius: 0.1875, halfHeight: 0.125 },
];
const MIXED_PITCH = 0.9375;

/** 1,000 boxes, spheres and capsules fall into a bin. */
export function pile(): Scene {
  const load = drop({ count: 1000, columns: 8, rows: 8, pitch: MIXED_PITCH, seed: 1, shapes: MIXED });
  const bodies = [bin('static', 4, 4, 16), ...load];
  const check: Scene['check'] = { kind: 'contained', container: 0, half: [4, 4] };
  return { sleeping: false, settleSteps: 0, timedSteps: 400, warmUpSteps: HZ, bodies, check };
}

/** The size of a small game: 40 of the pile's bodies in a bin. A sphere is driven through them, and turns every 64 steps. */
export function small(): Scene {
  const timedSteps = 3000;
  const load = drop({ count: 40, columns: 4, rows: 4, pitch: MIXED_PITCH, seed: 1, shapes: MIXED });
  const legs: Vec[] = [
    [2, 0, 0],
    [0, 0, 2],
    [-2, 0, 0],
    [0, 0, -2],
  ];
  return {
    sleeping: false,
    settleSteps: 0,
    timedSteps,
    warmUpSteps: 1000,
    bodies: [bin('static', 2, 2, 8), ...load],
    script: { body: 2, velocities: Array.from({ length: timedSteps }, (_, step) => legs[(step >> 6) % legs.length]) },
    check: { kind: 'contained', container: 0, half: [2, 2] },
  };
}

/** Ten layers of the pile's bodies, timed once they have landed. A wider one has the same work for each body. */
export function widePile(columns: number, rows: number): Scene {
  const half: [number, number] = [(columns * MIXED_PITCH) / 2, (rows * MIXED_PITCH) / 2];
  const load = drop({ count: 10 * columns * rows, columns, rows, pitch: MIXED_PITCH, seed: 1, shapes: MIXED });
  const bodies = [bin('static', ...half, 16), ...load];
  return {
    sleeping: false,
    settleSteps: 100,
    timedSteps: 50,
    bodies,
    check: { kind: 'contained', container: 0, half },
  };
}

/** 500 boxes settle in a kinematic bin, which then gains 1 m/s² up to 5 m/s, and cruises. */
export function truck(): Scene {
  const [settleSteps, timedSteps, half] = [600, 600, 13 / 64];
  const load = drop({ count: 500, columns: 10, rows: 5, pitch: 0.75, seed: 2, shapes: [box(half, half, half)] });
  const velocities = Array.from({ length: settleSteps + timedSteps }, (_, step): Vec => {
    const ticks = Math.min(Math.max(step + 1 - settleSteps, 0), 5 * HZ);
    return [Math.floor((ticks * 65536) / HZ) / 65536, 0, 0];
  });
  const bodies = [bin('kinematic', 4, 2, 5), ...load];
  const check: Scene['check'] = { kind: 'contained', container: 0, half: [4, 2] };
  return { sleeping: true, settleSteps, timedSteps, bodies, script: { body: 0, velocities }, check };
}

/** An icosahedron about 0.9 m across, with each corner moved by up to 6 cm along each axis. */
function rock(seed: number): Shape {
  const int = randomIntegers(seed);
  const corners = [-60, 60].flatMap((short) =>
    [-97, 97].flatMap((long) => [
      [0, short, long],
      [short, long, 0],
      [long, 0, short],
    ]),
  );
  return { kind: 'hull', points: corners.map((corner) => corner.map((part) => (part + int(-16, 16)) / 256) as Vec) };
}

/** A bumpy bowl, so that no rock rolls off. */
function bowl(): HeightField {
  const count = 64;
  const heights = Array.from({ length: count * count }, (_, index) => {
    const [x, z] = [(index % count) - (count - 1) / 2, Math.floor(index / count) - (count - 1) / 2];
    return Math.round(256 * ((x * x + z * z) / 128 + 0.5 * Math.sin(x / 2) * Math.cos(z / 3))) / 256;
  });
  return { kind: 'heightfield', count, cellSize: 1, heights };
}

/** 1,000 hulls of 12 corners fall on a height field, in four layers. */
export function rocks(): Scene {
  const field = bowl();
  const shapes = Array.from({ length: 7 }, (_, index) => rock(1001 + 7919 * index));
  const load = drop({ count: 1000, columns: 16, rows: 16, pitch: 1.25, seed: 3, shapes, bottom: 2.5 });
  const bodies = [body('static', [0, 0, 0], [field]), ...load];
  return { sleeping: false, settleSteps: 0, timedSteps: 300, warmUpSteps: HZ, bodies, check: { kind: 'above', field } };
}
