// Seeded stand-ins for players.
import tychei from 'seedrandom/lib/tychei.js';
import { AXIS_STEPS, type Control, fromCode, type Input, type InputSchema, maxCodeOf } from './inputs.js';

const MIN_HOLD = 6;
const MAX_HOLD = 60;

type Draw = (min: number, max: number) => number;

/** Each call of the result gives the next tick's inputs. A bot holds each control for a while, as a player does. */
export function createBots(schema: InputSchema, players: number, seed: string): () => Input[] {
  const bots = Array.from({ length: players }, (_, player) =>
    // A generator for each control, so that adding a player or a control leaves the others' inputs as they were.
    Object.entries(schema).map(([name, control]) => ({
      name,
      next: holdControl(control, `${seed}/${player}/${name}`),
    })),
  );
  return () => bots.map((controls) => Object.fromEntries(controls.map(({ name, next }) => [name, next()])));
}

function holdControl(control: Control, seed: string): () => number | boolean {
  const generator = tychei(seed);
  const draw: Draw = (min, max) => min + ((generator.int32() >>> 0) % (max - min + 1));
  let value: number | boolean = 0;
  let ticksLeft = 0;
  return () => {
    if (ticksLeft === 0) {
      value = drawValue(control, draw);
      ticksLeft = draw(MIN_HOLD, MAX_HOLD);
    }
    ticksLeft--;
    return value;
  };
}

function drawValue(control: Control, draw: Draw): number | boolean {
  if (control === 'button') return draw(0, 2) === 0;
  if (control !== 'axis') return fromCode(control, draw(0, maxCodeOf(control)));
  // Half the time a key (-1, 0 or 1), half the time a stick.
  return draw(0, 1) === 0 ? draw(-1, 1) : draw(-AXIS_STEPS, AXIS_STEPS) / AXIS_STEPS;
}
