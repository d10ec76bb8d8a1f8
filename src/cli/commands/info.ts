import { describe } from '../../errors.js';
import { readReplay } from '../../node/index.js';
import { describeGame } from '../../replay/game.js';
import type { Replay, ReplayHeader } from '../../replay/index.js';
import { isKnownRevision } from '../../replay/run/revision.js';
import { SIMULATION_REVISION } from '../../state/versions.js';
import { shorten, showValue } from '../../testing/messages.js';
import { EXIT, printJson, printTable } from '../terminal.js';

export function info(file: string, flags: { readonly json?: boolean }): number {
  const replay = readReplay(file);
  const { header, startTick, endTick, ticks, restores, keyframes, hash, cutShort } = replay;
  const actions = countActions(replay);
  if (flags.json) {
    printJson({ ok: true, file, ...header, startTick, endTick, ticks, restores, keyframes, actions, hash, cutShort });
    return EXIT.fine;
  }
  const { formatVersion, simulationRevision, packageVersion, tickRate } = header;
  printTable([
    ['File', file],
    ...gameRows(header, actions),
    ['Ticks', `${ticks}, from ${startTick} to ${endTick} (${(ticks / tickRate).toFixed(1)} s at ${tickRate} a second)`],
    ['Restores', String(restores)],
    ['Keyframes', String(keyframes)],
    ['Calls', header.calls ? 'logged' : 'not logged, so it needs its game'],
    ['Last hash', shorten(hash)],
    ['Ending', cutShort ? `cut short after tick ${endTick}` : 'complete'],
    ['Recorded by', `cairn-physics ${shorten(packageVersion)}`],
    ['Revision', describeRevision(simulationRevision)],
    ['Format', String(formatVersion)],
  ]);
  return EXIT.fine;
}

function describeRevision(number: number): string {
  if (number === SIMULATION_REVISION) return String(number);
  const ability = isKnownRevision(number) ? 'and runs it on a sealed engine' : 'and cannot run it';
  return `${number} (this release has ${SIMULATION_REVISION}, ${ability})`;
}

/** How many there are of each type, if the game has any types. Those that a restore undid count too, as their ticks do. */
function countActions(replay: Replay): Record<string, number> | undefined {
  const types = Object.keys(replay.header.game?.actions ?? {});
  if (types.length === 0) return undefined;
  const counts = new Map(types.map((type) => [type, 0]));
  for (const entry of replay.entries()) {
    if (entry.kind !== 'tick' || !Array.isArray(entry.actions)) continue;
    for (const action of entry.actions) {
      const count = counts.get(action?.type);
      if (count !== undefined) counts.set(action.type, count + 1);
    }
  }
  return Object.fromEntries(counts);
}

function gameRows({ game, config }: ReplayHeader, actions: Record<string, number> = {}): [string, string][] {
  if (!game) return [['Game', 'none: a bare world']];
  const counts = Object.entries(actions).map(([type, count]) => `${type} (${count})`);
  return [
    ['Game', describeGame(game)],
    ['Players', String(game.players)],
    ['Controls', shorten(Object.keys(game.input).join(', ')) || 'none'],
    ['Actions', shorten(counts.join(', ')) || 'none'],
    ['Seed', describe(game.seed)],
    ['Config', config === undefined ? 'none' : showValue(config)],
  ];
}
