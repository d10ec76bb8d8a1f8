import { body, box, ground } from './parts.js';
import { HZ, type Scene } from './scene.js';

/** A wall of 465 boxes, 30 at its base. */
export function pyramid(): Scene {
  const base = 30;
  const bodies = [ground()];
  for (let row = 0; row < base; row++)
    for (let place = 0; place < base - row; place++)
      bodies.push(body('dynamic', [place - (base - row - 1) / 2, row + 0.5, 0], [box(0.5, 0.5, 0.5)]));
  const check = { kind: 'drift' as const, bodies: [bodies.length - 1] };
  return { sleeping: false, settleSteps: 0, timedSteps: 300, warmUpSteps: HZ, bodies, check };
}

/** Jolt's pyramid: 1,240 boxes of side 2 in 15 square layers, which start 0.5 m apart. */
export function pyramid3d(): Scene {
  const [layers, gap] = [15, 0.5];
  const shapes = [box(1, 1, 1)];
  const bodies = [ground()];
  for (let layer = 0; layer < layers; layer++) {
    const reach = layers - layer - 1;
    for (let x = -reach; x <= reach; x += 2)
      for (let z = -reach; z <= reach; z += 2) bodies.push(body('dynamic', [x, 1 + (2 + gap) * layer, z], shapes));
  }
  const check = { kind: 'drift' as const, bodies: [bodies.length - 1], fall: gap * (layers - 1) };
  return { sleeping: false, settleSteps: 0, timedSteps: 300, warmUpSteps: HZ, bodies, check };
}

/** Stacks of five boxes, 2 m apart, that have come to rest. */
export function rest(columns = 40, rows = 25): Scene {
  const shapes = [box(0.5, 0.5, 0.5)];
  const bodies = [ground(Math.max(64, columns, rows))];
  const tops: number[] = [];
  for (let stack = 0; stack < columns * rows; stack++) {
    const [x, z] = [(stack % columns) * 2 - (columns - 1), Math.floor(stack / columns) * 2 - (rows - 1)];
    for (let level = 0; level < 5; level++) bodies.push(body('dynamic', [x, level + 0.5, z], shapes));
    tops.push(bodies.length - 1);
  }
  return { sleeping: true, settleSteps: 240, timedSteps: 300, bodies, check: { kind: 'drift', bodies: tops } };
}
