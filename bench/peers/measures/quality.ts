import type { Sim } from '../engines.js';
import { cross, type HeightField, halfWidthOf, minus, type Scene, type Vec } from '../scenes/scene.js';

/** Lengths are in metres. A scene has the figures that its check gives. */
export interface Quality {
  /** Dynamic bodies that are neither asleep nor merged. */
  readonly awake: number;
  /** Bodies outside their bin, or under the ground. */
  readonly lost?: number;
  readonly drift?: number;
  /** The mean over the floor, of the bodies not lost. It is low where they sink into each other. */
  readonly height?: number;
  /** The widest gap in any joint. */
  readonly stretch?: number;
}

export function dynamicBodiesOf(scene: Scene): number[] {
  return scene.bodies.flatMap(({ type }, index) => (type === 'dynamic' ? [index] : []));
}

export function distance(a: Vec, b: Vec): number {
  return Math.hypot(...minus(a, b));
}

/** Bilinear, since engines cut cells along different diagonals. NaN beyond the edge. */
function groundAt(field: HeightField, x: number, z: number): number {
  const { count, cellSize, heights } = field;
  const half = halfWidthOf(field);
  if (!(Math.abs(x) < half && Math.abs(z) < half)) return Number.NaN;
  const [column, row] = [(x + half) / cellSize, (z + half) / cellSize];
  const first = Math.floor(row) * count + Math.floor(column);
  const alongRow = (at: number): number => heights[at] + (heights[at + 1] - heights[at]) * (column % 1);
  return alongRow(first) + (alongRow(first + count) - alongRow(first)) * (row % 1);
}

/** Where a point of a body that began unturned is now. */
function carried(scene: Scene, sim: Sim, body: number, point: Vec): Vec {
  const arm = minus(point, scene.bodies[body].position);
  const [x, y, z, w] = sim.rotation(body);
  const once = cross([x, y, z], arm);
  const twice = cross([x, y, z], once);
  return sim.position(body).map((part, axis) => part + arm[axis] + 2 * (w * once[axis] + twice[axis])) as Vec;
}

function lostAndHeight(heights: number[]): Pick<Quality, 'lost' | 'height'> {
  const kept = heights.filter((height) => height >= 0);
  return { lost: heights.length - kept.length, height: kept.reduce((sum, height) => sum + height, 0) / kept.length };
}

export function qualityOf(scene: Scene, sim: Sim): Quality {
  const { check } = scene;
  const dynamic = dynamicBodiesOf(scene);
  const awake = dynamic.filter((body) => sim.isAwake(body)).length;
  const positions = dynamic.map((body) => sim.position(body));
  switch (check.kind) {
    case 'drift': {
      const home = (body: number): Vec => minus(scene.bodies[body].position, [0, check.fall ?? 0, 0]);
      const drift = check.bodies.reduce((most, body) => Math.max(most, distance(sim.position(body), home(body))), 0);
      return { awake, drift, lost: lostAndHeight(positions.map(([, y]) => y)).lost };
    }
    case 'contained': {
      const origin = sim.position(check.container);
      const heightInside = ([x, y, z]: Vec): number =>
        Math.abs(x) <= check.half[0] && Math.abs(z) <= check.half[1] ? y : Number.NaN;
      return { awake, ...lostAndHeight(positions.map((position) => heightInside(minus(position, origin)))) };
    }
    case 'above':
      return { awake, ...lostAndHeight(positions.map(([x, y, z]) => y - groundAt(check.field, x, z))) };
    case 'stretch': {
      const gaps = (scene.joints ?? []).map(({ a, b, anchor }) =>
        distance(carried(scene, sim, a, anchor), carried(scene, sim, b, anchor)),
      );
      return { awake, stretch: Math.max(...gaps) };
    }
  }
}
