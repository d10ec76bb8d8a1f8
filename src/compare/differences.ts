// What differs between two lines of replays, or two snapshots.
import { isSameData } from '../replay/plain-data.js';
import { type Difference, diffDecoded, diffPlainData, type RawDifference } from '../state/diff.js';
import type { Snapshot } from '../state/snapshot.js';

/** What the logs of one tick may differ in, causes before their effects. */
export const PART_NAMES = {
  inputs: "the players' inputs",
  actions: "the players' actions",
  commands: 'the calls',
  world: 'the world',
  state: "the game's state",
} as const;

export type Part = keyof typeof PART_NAMES;

const CAUSES = ['inputs', 'actions', 'commands'] as const;

/** An entry of a replay, as far as it tells why its tick went as it did. */
export interface Causes extends Partial<Record<(typeof CAUSES)[number], unknown>> {
  readonly kind: string;
  /** A bare world has none. */
  readonly stateHash: unknown;
}

/** Only what both have logged counts: a bare world has no inputs, and a replay may be without calls. */
export function causesThatDiffer(a: Causes, b: Causes): (typeof CAUSES)[number][] {
  const havePlayers = [a, b].every(({ kind, stateHash }) => kind === 'tick' && stateHash !== undefined);
  const haveCalls = a.commands !== undefined && b.commands !== undefined;
  return CAUSES.filter((part) => (part === 'commands' ? haveCalls : havePlayers) && !isSameData(a[part], b[part]));
}

export function diffCauses(a: Causes, b: Causes): RawDifference[] {
  const found: RawDifference[] = [];
  for (const part of causesThatDiffer(a, b)) diffPlainData(part, a[part] ?? [], b[part] ?? [], found);
  return found;
}

/** Leaves out the game's state unless both have one. */
export function alike(a: Snapshot, b: Snapshot): [Snapshot, Snapshot] {
  const bare = (snapshot: Snapshot): Snapshot => ({ ...snapshot, game: '' });
  return a.game === '' || b.game === '' ? [bare(a), bare(b)] : [a, b];
}

/** The fields that differ, of those that both can have. */
export function diffFields(a: Snapshot, b: Snapshot): RawDifference[] {
  return diffDecoded(...alike(a, b)).filter(isNotRevision);
}

export function isNotRevision({ path }: Difference): boolean {
  return path !== 'revision';
}

export function isState({ path }: Difference): boolean {
  return /^state\b/.test(path);
}

/** A game's few fields would be lost behind those of a thousand bodies. */
export function stateFirst<Item extends Difference>(differences: readonly Item[]): Item[] {
  return [...differences.filter(isState), ...differences.filter((item) => !isState(item))];
}

/** The ids of the bodies whose own fields differ, or that only one side has. */
export function bodiesIn(differences: readonly Difference[]): number[] {
  const ids = differences.flatMap(({ path }) => /^bodies\[(\d+)\]/.exec(path)?.slice(1).map(Number) ?? []);
  return [...new Set(ids)].sort((a, b) => a - b);
}
