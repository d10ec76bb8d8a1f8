// What peers must agree on before they play, and which of it differs.
import { describeGame } from '../../replay/game.js';
import type { Simulation } from '../../replay/simulation.js';
import { digestOfText } from '../../state/digest.js';
import { SIMULATION_REVISION } from '../../state/versions.js';

/** Why a peer cannot play in this session. */
export interface Mismatch {
  /** The peer's slot, or a spectator's address. */
  readonly peer: number;
  /**
   * The first thing that differs, in this order. `'history'` is another match of the same game, whose confirmed ticks are
   * not this one's. Later releases may add fields.
   */
  readonly field:
    | 'protocol'
    | 'revision'
    | 'game'
    | 'input'
    | 'players'
    | 'seed'
    | 'config'
    | 'start'
    | 'actions'
    | 'history';
  /** What differs and how, for people. */
  readonly message: string;
}

/** @internal A thing to agree on: its digest, and the start of it in printable ASCII. */
export interface Term {
  readonly digest: number;
  readonly text: string;
}

/** @internal */
export const MAX_TERM_LENGTH = 48;
/** Rises with any change to the packets or to what they mean. */
const PROTOCOL_VERSION = 2;

const FIELDS: readonly (readonly [Mismatch['field'], string])[] = [
  ['protocol', 'protocol version'],
  ['revision', 'simulation revision'],
  ['game', 'game'],
  ['input', 'input schema'],
  ['players', 'number of players'],
  ['seed', 'seed'],
  ['config', 'config'],
  ['start', 'starting hash'],
  ['actions', 'schema of actions'],
];

/** @internal One for each of the fields. */
export function termsOf({ game, players, seed, config, hashAfterSetup }: Simulation): Term[] {
  return [
    termOf(PROTOCOL_VERSION),
    termOf(SIMULATION_REVISION),
    termOf([game.name, game.version], describeGame(game)),
    ...[game.input, players, seed, config, hashAfterSetup, game.actions].map((value) => termOf(value)),
  ];
}

function termOf(value: unknown, shown?: string): Term {
  const json = JSON.stringify(value) ?? 'none';
  const text = (shown ?? json).replace(/[^ -~]/g, '?');
  return {
    digest: digestOfText(json)[0] >>> 0,
    text: text.length > MAX_TERM_LENGTH ? `${text.slice(0, MAX_TERM_LENGTH - 3)}...` : text,
  };
}

/** @internal */
export function findMismatch(peer: number, ours: readonly Term[], theirs: readonly Term[]): Mismatch | undefined {
  const index = ours.findIndex(({ digest }, at) => digest !== theirs[at]?.digest);
  if (index < 0) return undefined;
  const [field, label] = FIELDS[index];
  const [here, there] = [ours[index].text, theirs[index]?.text ?? 'none'];
  const values = here === there ? `both begin ${here}` : `${there} there, and ${here} here`;
  return Object.freeze({ peer, field, message: `Peer ${peer} has another ${label}: ${values}.` });
}
