// A game's inputs as stretches of ticks in which nothing changes, and the ways to make them simpler.
import { AXIS_STEPS, type Input, type InputSchema, neutralInput } from '../replay/inputs.js';
import { isSameData } from '../replay/plain-data.js';

export interface Hold {
  readonly ticks: number;
  /** One for each player. */
  readonly inputs: readonly Input[];
}

/** Cuts holds off after `most` ticks, drops those of no length, and joins neighbours that are alike. */
export function tidy(holds: readonly Hold[], most = Number.POSITIVE_INFINITY): Hold[] {
  const kept: Hold[] = [];
  let left = most;
  for (const { ticks: wanted, inputs } of holds) {
    const ticks = Math.min(wanted, left);
    if (ticks === 0) continue;
    left -= ticks;
    const before = isSameData(kept.at(-1)?.inputs, inputs) ? kept.pop() : undefined;
    kept.push({ ticks: ticks + (before?.ticks ?? 0), inputs });
  }
  return kept;
}

/** A whole number, its half, its quarter and so on, down to 1. */
function halvings(whole: number): number[] {
  return whole === 0 ? [] : [whole, ...halvings(Math.trunc(whole / 2))];
}

/** Each makes a script with fewer ticks, or with a control nearer to neutral. The boldest come first. */
export function simplifications(holds: readonly Hold[], schema: InputSchema): (() => Hold[])[] {
  const neutral = neutralInput(schema);
  const total = holds.reduce((sum, { ticks }) => sum + ticks, 0);
  const controls = holds[0].inputs.flatMap((_, player) => Object.keys(schema).map((name) => ({ player, name })));
  type Control = (typeof controls)[number];
  const set = (hold: Hold, { player, name }: Control, value: number | boolean): Hold => ({
    ticks: hold.ticks,
    inputs: hold.inputs.map((input, index) => (index === player ? { ...input, [name]: value } : input)),
  });
  const gentler = (hold: Hold, { player, name }: Control): (number | boolean)[] => {
    const [value, scale] = [hold.inputs[player][name], schema[name] === 'axis' ? AXIS_STEPS : 1];
    if (typeof value === 'boolean') return value ? [false] : [];
    return halvings((value - Number(neutral[name])) * scale).map((steps) => value - steps / scale);
  };
  const replace = (at: number, hold: Hold): Hold[] => tidy(holds.map((own, index) => (index === at ? hold : own)));
  return [
    ...halvings(total - 1).map((cut) => () => tidy(holds, total - cut)),
    ...controls
      .filter((control) => holds.some((hold) => gentler(hold, control).length > 0))
      .map((control) => () => tidy(holds.map((hold) => set(hold, control, neutral[control.name])))),
    ...holds.flatMap((hold, at) => [
      ...controls.flatMap((control) =>
        gentler(hold, control).map((value) => () => replace(at, set(hold, control, value))),
      ),
      ...halvings(Math.min(hold.ticks, total - 1)).map(
        (cut) => () => replace(at, { ...hold, ticks: hold.ticks - cut }),
      ),
    ]),
  ];
}
