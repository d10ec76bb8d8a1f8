// Ways to work a game's controls.
import { type InputSchema, World } from 'cairn-physics';
import { createBots } from '../../src/replay/bots.js';

/** Gives a player's controls at a time in seconds. */
export type Hands = (schema: InputSchema, player: number) => (time: number) => object;

/** Sets each axis from its place among the controls and a random number from -1 to 1. */
function everyAxis(value: (time: number, index: number, chance: number) => number): Hands {
  return (schema, player) => {
    const { random } = new World({ seed: `${player}` });
    const axes = Object.keys(schema).filter((name) => schema[name] === 'axis');
    return (time) =>
      Object.fromEntries(axes.map((name, index) => [name, value(time + player, index, 2 * random.next() - 1)]));
  };
}

export const HANDS = {
  /** Each control is held for a tenth of a second to a second. */
  keys: (schema, player) => {
    const next = createBots(schema, 1, `${player}`);
    return () => next()[0];
  },
  /** Thumbs that sweep their sticks without rest, and tremble by a step or two, so that each axis changes each tick. */
  sticks: everyAxis((time, index, chance) => {
    const angle = (1.3 + 0.7 * index) * time;
    return 0.6 * Math.sin(angle) + 0.35 * Math.sin(2.7 * angle) + 0.015 * chance;
  }),
  /** The worst case: each axis is anywhere at each tick. */
  noise: everyAxis((_time, _index, chance) => chance),
} satisfies Record<string, Hands>;
