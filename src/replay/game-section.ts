// What a simulation adds to its world's snapshot.
import { CairnError } from '../errors.js';
import { damagedSnapshot } from '../state/bytes.js';
import { decodeSnapshot } from '../state/snapshot.js';
import { readInteger } from '../world/input.js';
import { describeGame, type GameIdentity, isSameGame, readIdentity } from './game.js';
import { MAX_PLAYERS } from './inputs.js';
import { encodeState } from './plain-data.js';

export interface GameSection {
  readonly game: GameIdentity;
  readonly players: number;
  /** Canonical JSON. */
  readonly state: string;
}

export function encodeGameSection({ game: { name, version }, players, state }: GameSection): string {
  return `{"game":${JSON.stringify({ name, version })},"players":${players},"state":${state}}`;
}

export function readGameSection(snapshot: Uint8Array): GameSection {
  const json = decodeSnapshot(snapshot).game;
  if (json === '') throw new CairnError('other-game', 'The snapshot is of a bare world, and holds no game state.');
  try {
    const { game, players, state } = JSON.parse(json);
    return {
      game: readIdentity(game),
      players: readInteger('players', players, 1, MAX_PLAYERS),
      state: encodeState(state),
    };
  } catch {
    throw damagedSnapshot('its game state is malformed');
  }
}

export function assertSameMatch(own: GameSection, other: GameSection): void {
  if (isSameGame(own.game, other.game) && own.players === other.players) return;
  const [ours, theirs] = [own, other].map(({ game, players }) => `${describeGame(game)} with players: ${players}`);
  throw new CairnError('other-game', `The saved state is of ${theirs}, but this simulation runs ${ours}.`);
}
