import { describe } from '../../src/errors.js';
import { CairnError, type Game, type Replay } from '../../src/index.js';
import { RECENT_STATES } from '../../src/replay/format.js';
import { describeGame, readGame } from '../../src/replay/game.js';
import { isRecord } from '../../src/replay/plain-data.js';
import { atLine, type Entry, holdsSnapshot, type StartEntry, snapshotIn } from '../../src/replay/reader.js';
import { Rerun } from '../../src/replay/run/rerun.js';
import { explainOtherRevision } from '../../src/replay/run/revision.js';
import { explainOtherGame } from '../../src/replay/run/verify.js';
import { openReplay } from '../../src/revisions/index.js';
import { SCENES } from '../../src/scenes/index.js';
import { mayHaveEdited } from './layout.js';
import type { Source } from './source.js';

/** A state of the world: a snapshot, or a tick run from the state `before`. */
interface State {
  readonly entry: Extract<Entry, { kind: 'start' | 'restore' | 'tick' }>;
  readonly before?: State;
}

/** The states that no restore undid, in order of tick. */
function survivors(entries: Iterable<Entry>): State[] {
  const states: State[] = [];
  const recent: State[] = [];
  for (const entry of entries) {
    if (entry.kind === 'end') break;
    if (entry.kind === 'rewind') goTo(states, recent[recent.length - entry.back]);
    else if (entry.kind === 'tick') states.push({ entry, before: states.at(-1) });
    else goTo(states, { entry });
    if (recent.push(states[states.length - 1]) > RECENT_STATES) recent.shift();
  }
  return states;
}

/** Makes `last` the end of the timeline. If it lies on a branch that was undone, that branch comes back with it. */
function goTo(states: State[], last: State): void {
  const branch: State[] = [];
  for (let state: State | undefined = last; state; state = state.before) {
    while (states.length > 0 && states[states.length - 1].entry.tick > state.entry.tick) states.pop();
    if (states.at(-1) === state) break;
    if (states.at(-1)?.entry.tick === state.entry.tick) states.pop();
    branch.push(state);
  }
  for (const state of branch.reverse()) states.push(state);
}

/** The game to run the replay's inputs through, if it is of the one given. A scene is taken as its revision had it. */
function chooseGame({ header, revision }: Replay, given: Game | string | undefined): { game?: Game; warning?: string } {
  const found = typeof given === 'string' ? (revision.scenes?.get(given) ?? SCENES.get(given)) : given;
  const game = found && readGame(found);
  const otherGame = game && explainOtherGame(header, game);
  if (game && !otherGame) return { game };
  if (header.calls || !header.game) return { warning: otherGame && `${otherGame} Its logged calls are run instead.` };
  const need = `It holds inputs and no calls, so it needs its game, ${describeGame(header.game)}.`;
  const remedy = 'Start cairn view again with --game and the path of that game, or the name of that scene.';
  throw new CairnError('other-game', [otherGame, need, remedy].filter(Boolean).join(' '));
}

/** They are as the file has them, and may be malformed. */
function describeActions(entry: Entry): string[] {
  if (entry.kind !== 'tick' || !Array.isArray(entry.actions)) return [];
  return entry.actions.filter(isRecord).map(({ player, type, ...fields }) => {
    const values = Object.entries(fields).map(([name, value]) => ` ${name}: ${JSON.stringify(value)}`);
    return `Player ${describe(player)}: ${typeof type === 'string' ? type : describe(type)}${values.join(',')}`;
  });
}

/**
 * Runs a replay on the engine of its revision: its inputs through a game or a built-in scene, or else its logged calls.
 * It plays the lines itself, since a `Playback` cannot go back to a checkpoint in memory.
 */
export async function openReplaySource(bytes: Uint8Array, givenGame?: Game | string): Promise<Source> {
  const replay = await openReplay(bytes);
  const { header, revision } = replay;
  const laterRevision = explainOtherRevision(header, revision);
  if (laterRevision) throw new CairnError('unsupported-version', laterRevision);
  const { game, warning } = chooseGame(replay, givenGame);
  const entries = [...replay.entries()];
  const lines = survivors(entries).map(({ entry }) => entry);
  const rerun = new Rerun(revision, entries[0] as StartEntry, game, false);
  const { world } = rerun;
  const subject: Pick<Source, 'checkpoint' | 'restore'> = rerun.subject;
  const advanceTo = (index: number): boolean => {
    const entry = lines[index];
    if (entry.kind === 'tick') rerun.play(entry);
    else atLine(entry.line, () => subject.restore(entry.snapshot));
    return entry.kind !== 'tick' || mayHaveEdited(world, rerun.log?.commands ?? []);
  };
  if (lines[0] !== entries[0]) advanceTo(0);

  const warnings = [warning, replay.cutShort && `The recording is cut short after tick ${replay.endTick}.`];
  const text = (claim: unknown): string => (typeof claim === 'string' ? claim : '');
  return {
    outline: {
      tickRate: world.tickRate,
      logged: lines.map((entry) => ({
        tick: entry.tick,
        hash: text(entry.hash),
        stateHash: text(entry.stateHash),
        hasKeyframe: holdsSnapshot(entry),
      })),
      actions: lines.flatMap((entry, index) => describeActions(entry).map((text) => ({ index, text }))),
      revision: header.simulationRevision,
      warning: warnings.filter(Boolean).join(' '),
    },
    world,
    advanceTo,
    lineAt(index) {
      const entry = lines[index];
      const keyframe = snapshotIn(entry);
      if (entry.kind !== 'tick') return { keyframe };
      return { inputs: entry.inputs, actions: entry.actions ?? [], commands: entry.commands, keyframe };
    },
    checkpoint: (reused) => subject.checkpoint(reused),
    restore: (checkpoint) => subject.restore(checkpoint),
  };
}
