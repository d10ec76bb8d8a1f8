import { describe } from '../../errors.js';
import { readReplay } from '../../node/index.js';
import { describeGame } from '../../replay/game.js';
import type { ReplayHeader } from '../../replay/index.js';
import { isKnownRevision } from '../../replay/run/revision.js';
import { SIMULATION_REVISION } from '../../state/versions.js';
import { shorten, showValue } from '../../testing/messages.js';
import { EXIT, printJson, printTable } from '../terminal.js';

export function info(file: string, flags: { readonly json?: boolean }): number {
  const { header, startTick, endTick, ticks, restores, keyframes, hash, cutShort } = readReplay(file);
  if (flags.json) {
    printJson({ ok: true, file, ...header, startTick, endTick, ticks, restores, keyframes, hash, cutShort });
    return EXIT.fine;
  }
  const { formatVersion, simulationRevision, packageVersion, tickRate } = header;
  printTable([
    ['File', file],
    ...gameRows(header),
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

function gameRows({ game, config }: ReplayHeader): [string, string][] {
  if (!game) return [['Game', 'none: a bare world']];
  return [
    ['Game', describeGame(game)],
    ['Players', String(game.players)],
    ['Controls', shorten(Object.keys(game.input).join(', ')) || 'none'],
    ['Seed', describe(game.seed)],
    ['Config', config === undefined ? 'none' : showValue(config)],
  ];
}
