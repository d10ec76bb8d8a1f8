import { type Difference, diff } from '../../src/index.js';
import { diffPlainData } from '../../src/state/diff.js';
import type { Differences, Specimen } from '../protocol.js';

const MAX_FIELDS = 200;

/** Causes come before their effects: the inputs and actions, the calls, the game's state, and then the world. */
export function compareSpecimens(a: Specimen, b: Specimen): Differences {
  const causes: Difference[] = [];
  for (const key of ['inputs', 'actions', 'commands'] as const) {
    if (a.line[key] && b.line[key]) diffPlainData(key, a.line[key], b.line[key], causes);
  }
  const [keyframeA, keyframeB] = [a.line.keyframe, b.line.keyframe];
  const isRecorded = keyframeA !== undefined && keyframeB !== undefined;
  const found = isRecorded ? diff(keyframeA, keyframeB) : diff(a.snapshot, b.snapshot);
  const isState = ({ path }: Difference): boolean => /^state\b/.test(path);
  const effects = [...found.filter(isState), ...found.filter((field) => !isState(field))];
  const ids = effects.flatMap(({ path }) => /^bodies\[(\d+)\]/.exec(path)?.[1] ?? []);
  return {
    fields: [...causes.slice(0, MAX_FIELDS / 4), ...effects.slice(0, MAX_FIELDS)].slice(0, MAX_FIELDS),
    count: causes.length + effects.length,
    isRecorded,
    bodies: [...new Set(ids)].map(Number),
  };
}
