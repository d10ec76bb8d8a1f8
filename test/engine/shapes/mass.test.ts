import { World } from 'cairn-physics';
import { describe, expect, it } from 'vitest';
import { boxCorners } from '../../support/shapes.js';

function expectMass(body, mass: number, center: number[], inertiaPerMass: number[]) {
  expect(body.mass / mass).toBeCloseTo(1, 3);
  for (const [axis, part] of Object.values(body.centerOfMass).entries()) expect(part).toBeCloseTo(center[axis], 5);
  for (const [at, entry] of inertiaPerMass.entries()) {
    expect(body.inertia[at] / mass / inertiaPerMass[0]).toBeCloseTo(entry / inertiaPerMass[0], 3);
  }
}

describe.each([1 / 64, 1, 16])('mass properties at a scale of %f', (scale) => {
  const create = (options) => new World({ checked: true }).createBody(options);
  const area = scale * scale;

  it('of a cylinder', () => {
    const body = create({ shape: { type: 'cylinder', radius: scale / 2, halfHeight: scale } });
    const across = area * (1 / 16 + 1 / 3);
    expectMass(body, (1000 * Math.PI * area * scale) / 2, [0, 0, 0], [across, 0, 0, 0, area / 8, 0, 0, 0, across]);
  });

  it('of the corner of a cube, whose centroid is not the middle of its bounds', () => {
    const points = [0, 0, 0, 2, 0, 0, 0, 2, 0, 0, 0, 2].map((part) => part * scale + 3);
    const [moment, product] = [(4 * area * 3) / 40, (4 * area) / 80];
    const inertia = [moment, product, product, product, moment, product, product, product, moment];
    const middle = 3 + scale / 2;
    expectMass(
      create({ shape: { type: 'hull', points } }),
      (8000 * area * scale) / 6,
      [middle, middle, middle],
      inertia,
    );
  });

  it('of a hull that is a box, turned and moved in its body', () => {
    const halfExtents = [scale, scale / 2, scale / 4 + 1 / 64];
    const place = { position: [1, 2, 3], rotation: [0.1, 0.5, -0.3, 0.8] };
    const box = create({ geometries: [{ shape: { type: 'box', halfExtents }, ...place }] });
    const hull = create({
      geometries: [{ shape: { type: 'hull', points: boxCorners(...halfExtents).flat() }, ...place }],
    });
    expect([hull.mass, hull.centerOfMass, hull.inertia]).toEqual([box.mass, box.centerOfMass, box.inertia]);
  });
});
