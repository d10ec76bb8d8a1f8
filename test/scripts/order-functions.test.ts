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

test('a class or a scratch object is made only once what it needs is there', () => {
  const code = `var Point = class { x = 1; };
    const first = new Point();
    const limit = first.x + 1;
    var Bounded = class { static max = limit; };
    var Far = class extends Point { x = limit; };
    const second = new Point();
    const far = new Far();`;
  const ordered = orderFunctions(code);
  expect(ordered.indexOf('second')).toBeLessThan(ordered.indexOf('limit'));
  expect(new Function(`${ordered} return [Bounded.max, second.x, far.x];`)()).toEqual([2, 1, 2]);
});
