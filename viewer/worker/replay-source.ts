import type { Causes } from '../../src/compare/differences.js';
import { Recording, type StartProgress } from '../../src/compare/recording.js';
import { describe } from '../../src/errors.js';
import { CairnError, type Game, type Replay } from '../../src/index.js';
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

function causesIn(entry: Entry): Causes {
  const { kind, stateHash, inputs, actions, commands }: Causes = entry;
  return { kind, stateHash, inputs, actions, commands };
}

/** Opens a replay on the engine of its revision. */
export async function openRecording(
  file: File,
  givenGame?: Game | string,
  startProgress?: StartProgress,
): Promise<{ recording: Recording; warning?: string }> {
  const replay = await openReplay(await file.arrayBuffer());
  const laterRevision = explainOtherRevision(replay.header, replay.revision);
  if (laterRevision) throw new CairnError('unsupported-version', laterRevision);
  const { game, warning } = chooseGame(replay, givenGame);
  return { recording: new Recording(file.name, replay, game, startProgress), warning };
}

/**
 * Runs a replay's inputs through a game or a built-in scene, or else its logged calls.
 * It plays the lines itself, since a `Playback` cannot go back to a checkpoint in memory.
 */
export async function openReplaySource(file: File, givenGame?: Game | string): Promise<Source> {
  const { recording, warning } = await openRecording(file, givenGame);
  const { replay, game } = recording;
  const lines = [...recording.entries()];
  const closing = lines.at(-1)?.kind === 'end' ? lines.pop() : undefined;
  const [start] = replay.entries();
  const rerun = new Rerun(replay.revision, start as StartEntry, game, false);
  const { world } = rerun;
  const subject: Pick<Source, 'snapshot' | 'checkpoint' | 'restore'> = rerun.subject;
  const advanceTo = (index: number): boolean => {
    const entry = lines[index];
    if (entry.kind === 'tick') rerun.play(entry);
    else atLine(entry.line, () => subject.restore(snapshotIn(entry)));
    return entry.kind !== 'tick' || mayHaveEdited(world, rerun.log?.commands ?? []);
  };
  if (lines[0].kind !== 'start') advanceTo(0);

  const warnings = [warning, replay.cutShort && `The recording is cut short after tick ${replay.endTick}.`];
  return {
    outline: {
      tickRate: world.tickRate,
      logged: lines.map((entry) => ({
        tick: entry.tick,
        hash: typeof entry.hash === 'string' ? entry.hash : '',
        hasKeyframe: holdsSnapshot(entry),
      })),
      actions: lines.flatMap((entry, index) => describeActions(entry).map((text) => ({ index, text }))),
      warning: warnings.filter(Boolean).join(' '),
    },
    world,
    advanceTo,
    recordAt: (index) => ({
      line: causesIn(lines[index]),
      keyframe: snapshotIn(lines[index]),
      closing: closing && index === lines.length - 1 ? causesIn(closing) : undefined,
    }),
    snapshot: () => subject.snapshot(),
    checkpoint: (reused) => subject.checkpoint(reused),
    restore: (checkpoint) => subject.restore(checkpoint),
  };
}
