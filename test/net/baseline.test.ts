import fc from 'fast-check';
import { gzipSync } from 'fflate';
import { expect, test } from 'vitest';
import { CairnError, defineGame, Simulation } from '../../src/index.js';
import { Baseline, storedStateOf } from '../../src/net/rollback/baseline.js';
import { encodeSnapshot } from '../../src/state/snapshot.js';

function hills(side: number, phase: number) {
  const heights = Array.from({ length: side * side }, (_, at) => ((at * at * 7919 + phase) % 1009) / 5000);
  return { type: 'heightfield', rows: side, columns: side, heights, cellSize: 1 } as const;
}

const land = defineGame({
  name: 'land',
  world: { mergeSplit: true },
  actions: { drop: { at: { min: 0, max: 9999 } }, ball: {}, hill: {} },
  setup(world, { config }: { config: { side: number; posts: number } }) {
    world.createBody({ type: 'static', shape: hills(config.side, 0) });
    const shape = { type: 'box', halfExtents: [0.2, 1, 0.2] } as const;
    for (let post = 0; post < config.posts; post++)
      world.createBody({ type: 'static', shape, position: [post % 40, world.random.next(), -5 - post / 40] });
    world.createBody({ shape: { type: 'sphere', radius: 0.5 }, position: [1, 0.7, 1] });
    return { done: 0 };
  },
  update(world, state, _inputs, { actions }) {
    for (const action of actions) {
      state.done++;
      const bodies = world.bodies();
      if (action.type === 'ball') world.createBody({ shape: { type: 'sphere', radius: 0.5 }, position: [2, 0.7, 2] });
      else if (action.type === 'hill') world.createBody({ type: 'static', shape: hills(3, state.done % 3) });
      else if (bodies.length > 0) world.removeBody(bodies[action.at % bodies.length]);
    }
  },
});

function peers(side: number, posts: number) {
  const [sender, receiver] = [0, 1].map(() => new Simulation(land, { config: { side, posts } }));
  const [ours, theirs] = [new Baseline(sender), new Baseline(receiver)];
  return {
    sender,
    pack: () => ours.pack(storedStateOf(sender)),
    unpack: (bytes: Uint8Array) => encodeSnapshot(theirs.unpack(bytes)),
  };
}

test('what is sent does not grow with the terrain that setup built', () => {
  const [small, large] = [peers(4, 1), peers(128, 1000)].map(({ sender, pack, unpack }) => {
    for (let tick = 0; tick < 10; tick++) sender.step();
    const sent = pack();
    expect(Buffer.compare(unpack(sent), sender.snapshot())).toBe(0);
    // As for a peer that has itself joined from a snapshot.
    sender.restore(sender.snapshot());
    expect(pack()).toEqual(sent);
    return gzipSync(sent).length;
  });
  expect(large).toBeLessThan(small + 500);
});

test('it gives back the very snapshot, whatever has been removed and added', () => {
  const action = fc.oneof(
    fc.record({ type: fc.constant('drop' as const), at: fc.nat(9999) }),
    fc.record({ type: fc.constantFrom('ball' as const, 'hill' as const) }),
  );
  const property = fc.property(fc.array(fc.array(action, { maxLength: 4 }), { maxLength: 6 }), (ticks) => {
    const { sender, pack, unpack } = peers(3, 5);
    for (const actions of [...ticks, []]) {
      expect(Buffer.compare(unpack(pack()), sender.snapshot())).toBe(0);
      sender.step(
        undefined,
        actions.map((each) => ({ ...each, player: 0 })),
      );
    }
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test('bytes that are cut or changed give a CairnError or a snapshot, and nothing else', () => {
  const { sender, pack, unpack } = peers(3, 5);
  sender.step(undefined, [
    { player: 0, type: 'drop', at: 2 },
    { player: 0, type: 'hill' },
  ]);
  const bytes = pack();
  const lists = Buffer.from(bytes).indexOf('CAIRNSNP');
  let refusals = 0;
  for (let at = 0; at < lists; at++) {
    expect(() => unpack(bytes.subarray(0, at))).toThrow(CairnError);
    try {
      sender.restore(unpack(bytes.map((byte, index) => (index === at ? byte ^ 0x41 : byte))));
    } catch (error) {
      expect(error).toBeInstanceOf(CairnError);
      refusals++;
    }
  }
  expect(refusals).toBeGreaterThan(0);
});
