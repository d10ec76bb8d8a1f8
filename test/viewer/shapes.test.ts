// What is drawn must be what collides: rays at the viewer's triangles hit where the engine's do.
import fc from 'fast-check';
import { Raycaster, Vector3 } from 'three';
import { expect, test } from 'vitest';
import { World } from '../../src/index.js';
import { nearestPart } from '../../viewer/stage/bodies.js';
import { Meshes } from '../../viewer/stage/meshes.js';
import { Poses } from '../../viewer/stage/poses.js';
import { Capture } from '../../viewer/worker/capture.js';

const FAR = new Vector3(5_000_000, 0, -3_000_000);
const heights = [0, 0.4, 0.1, 0.3, 0.5, 0, 0.6, 0.2, 0.1, 0.5, 0, 0.4];

/** Each shape, and how far in m its facets may lie from it along a ray. */
test.each([
  [{ type: 'box', halfExtents: [1, 0.5, 2] }, 1e-4],
  [{ type: 'sphere', radius: 1 }, 0.03],
  [{ type: 'cylinder', radius: 1, halfHeight: 0.5 }, 0.03],
  [{ type: 'capsule', radius: 1, halfHeight: 0.5 }, 0.03],
  [{ type: 'hull', points: [-2, 0, -2, 4, 0, -2, -2, 0, 3, 3, 0, 3, 1, 2, 0] }, 1e-4],
  [{ type: 'mesh', vertices: [-2, 0, -2, -2, 1, 3, 4, 0, -2, 3, 0, 3], indices: [0, 1, 2, 3, 2, 1] }, 1e-4],
  [{ type: 'heightfield', rows: 3, columns: 4, heights, cellSize: 2 }, 1e-4],
])('%o', (shape, tolerance) => {
  const world = new World();
  const geometries = [{ shape, position: [0.1, 1, 0], rotation: [0.1, 0, 0, 1] }];
  world.createBody({ type: 'static', position: FAR, rotation: [0, 0.5, 0.05, 1], geometries });
  const [meshes, triangles] = [new Meshes(), new Map()];
  const frame = new Capture(world).frame(false, triangles);
  for (const [name, mesh] of triangles) meshes.add(name, mesh);
  const poses = new Poses(FAR).set({ frame, alpha: 0, tickRate: 60 });

  const offset = fc.integer({ min: -400, max: 400 }).map((millimetres) => (millimetres + 0.5) / 1000);
  const rayHits = fc.property(offset, offset, (x, z) => {
    const [origin, direction] = [new Vector3(x, 10, z), new Vector3(0, -1, 0)];
    const drawn = nearestPart(frame.layout.parts, new Raycaster(origin, direction), poses, meshes);
    const hit = world.castRay({ origin: origin.clone().add(FAR), direction });
    expect(Math.abs(drawn.distance - hit.distance)).toBeLessThan(tolerance);
  });
  fc.assert(rayHits, { numRuns: 20 });
});
