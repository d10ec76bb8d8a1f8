import { expect, test } from 'vitest';
import { shortenMembers } from '../../scripts/shorten-members.js';

const CODE = `class Counter {
    total = 1;
    quoted = 2;
    keyed = 3;
    shown = 4;
    get doubled() { return 2 * this.total; }
    increase({ total, total: other = 0, ...rest }) { this.total += total + other + rest.shown; return this; }
  }
  const counter = new Counter().increase(new Counter());
  const { doubled } = counter;
  return [doubled, counter?.total, counter['quoted'], Object.keys({ keyed: 0 }).map((key) => counter[key]), counter];`;

test("a field that the kernel's manifest names is renamed there too, and one that the constructor sets needs no declaration", () => {
  const code = `class List { items; spare; constructor() { this.items = 5; } }
    const builtKernel = [['items', 0]];
    return [new List(), builtKernel[0][0]];`;
  const [list, name] = new Function(shortenMembers(code, []))();
  expect([list[name], name.length, Object.values(list)]).toEqual([5, 1, [undefined, 5]]);
});

test('members get short names, but for those that a string, a literal or other code may use', () => {
  const [doubled, total, quoted, keyed, counter] = new Function(shortenMembers(CODE, ['show(thing.shown)']))();
  expect([doubled, total, quoted, keyed, counter.shown]).toEqual([14, 7, 2, [3], 4]);
  expect(['total', 'doubled', 'increase'].filter((name) => name in counter)).toEqual([]);
});
