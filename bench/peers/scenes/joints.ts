import { body } from './parts.js';
import { type Body, HZ, type Joint, type Scene, type Shape } from './scene.js';

/** A level net of 32 × 32 spheres and 1,984 ball joints. It swings down from nine fixed spheres along one edge. */
export function joints(): Scene {
  const side = 32;
  const shapes: Shape[] = [{ kind: 'sphere', radius: 0.375 }];
  const bodies: Body[] = [];
  const links: Joint[] = [];
  for (let z = 0; z < side; z++) {
    for (let x = 0; x < side; x++) {
      const index = bodies.length;
      const isFixed = z === 0 && (x % 4 === 0 || x === side - 1);
      bodies.push(body(isFixed ? 'static' : 'dynamic', [x, 0, z], shapes));
      if (x > 0) links.push({ a: index - 1, b: index, anchor: [x - 0.5, 0, z] });
      if (z > 0) links.push({ a: index - side, b: index, anchor: [x, 0, z - 0.5] });
    }
  }
  return {
    sleeping: false,
    settleSteps: 0,
    timedSteps: 300,
    warmUpSteps: HZ,
    bodies,
    joints: links,
    check: { kind: 'stretch' },
  };
}
