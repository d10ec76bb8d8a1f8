import { defineGame } from 'cairn-physics';

/** Each player's crate rests, and so merges with the ground, until a strong push makes it hop. All input is tallied. */
export const crates = defineGame({
  name: 'crates',
  world: { mergeSplit: true },
  input: { push: 'axis', hop: 'button', gear: { min: -2, max: 900 } },
  setup(world, { players }) {
    world.createBody({ type: 'static', shape: { type: 'box', halfExtents: [500, 0.5, 50] }, position: [0, -0.5, 0] });
    const shape = { type: 'box', halfExtents: [0.5, 0.5, 0.5] } as const;
    const crates = Array.from({ length: players }, (_, player) => {
      return world.createBody({ shape, position: [world.random.next(), 0.5, 2 * player], mass: 1 }).id;
    });
    return { crates, tally: 0, hops: 0 };
  },
  update(world, state, inputs, { connected }) {
    inputs.forEach(({ push, hop, gear }, player) => {
      state.tally = (state.tally * 31 + push * 128 + gear + 200 + Number(connected[player])) % 1_000_003;
      if (hop) state.hops++;
      const crate = world.getBody(state.crates[player]);
      if (hop && crate?.isMerged) crate.applyImpulse([push / 2, 1, 0]);
    });
  },
});

/** It has no bodies, so its ticks cost next to nothing. `counts` has how many of each player's numbers have come. */
export const tally = defineGame({
  name: 'tally',
  input: { push: 'axis', hop: 'button' },
  actions: { count: { number: { min: 0, max: 1_000_000 } }, say: { text: { maxLength: 4096 } } },
  setup: (_, { players }) => ({ tally: 0, counts: new Array<number>(players).fill(0) }),
  update(_, state, inputs, { connected, actions, emit }) {
    inputs.forEach(({ push, hop }, player) => {
      state.tally = (state.tally * 31 + push * 128 + Number(hop) + 200 + Number(connected[player])) % 1_000_003;
    });
    for (const action of actions) {
      if (action.type === 'count') state.counts[action.player]++;
      emit({ ...action, type: `did ${action.type}` });
    }
  },
});
