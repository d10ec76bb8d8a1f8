import { expect, test } from 'vitest';
import { orderFunctions } from '../../scripts/order-functions.js';

const CODE = `
function area(box) { return box.width * box.height; }
const log = [area({ width: 2, height: 3 })];
function greet(name) { return 'hello ' + name; }
log.push(greet('you'));
function volume(solid) { return solid.width * solid.height * solid.depth; }
log.push(volume({ width: 2, height: 3, depth: 4 }));`;

test('like functions come together, and all else runs in its order', () => {
  const ordered = orderFunctions(CODE);
  expect(ordered.match(/(?<=function )\w+/g)).toEqual(['area', 'volume', 'greet']);
  expect(new Function(`${ordered} return log;`)()).toEqual([6, 'hello you', 24]);
});
