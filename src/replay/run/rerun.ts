// Plays a replay's entries, and says where they disagree with what happens.
import { CairnError, describe } from '../../errors.js';
import { type Difference, diffPlainData } from '../../state/diff.js';
import type { Command } from '../../world/commands.js';
import type { WorldObserver } from '../../world/host.js';
import { invalid } from '../../world/input.js';
import type { ReadonlyWorld, World } from '../../world/world.js';
import { explainNoGame, isSameStateHash, RECENT_STATES } from '../format.js';
import type { Game } from '../game.js';
import { isRecord, isSameData } from '../plain-data.js';
import { atLine, type Entry, type StartEntry } from '../reader.js';
import type { Simulation, TickLog } from '../simulation.js';
import type { Revision } from './revision.js';

/**
 * What differed first: the players' `'inputs'` or `'actions'`, the `'commands'` given to the world, the `'world'` after its step,
 * or the game's `'state'`; `'error'` if the tick could not be run; or a `'keyframe'` that is not the state that its
 * tick's hashes stand for. Later releases may add causes.
 */
export type DivergenceCause = 'inputs' | 'actions' | 'commands' | 'world' | 'state' | 'error' | 'keyframe';

export interface Mismatch {
  readonly cause: DivergenceCause;
  readonly detail: string;
  /** `a` is as logged, and `b` as found. */
  readonly differences?: readonly Difference[];
}

interface Restorable<Checkpoint> {
  checkpoint(reuse?: Checkpoint): Checkpoint;
  restore(saved: Uint8Array | Checkpoint): void;
}

export class Rerun {
  readonly subject: World | Simulation;
  /** The subject, if a game is run. `instanceof` cannot tell, as a sealed engine has classes of its own. */
  readonly simulation: Simulation | undefined;
  readonly world: ReadonlyWorld;
  readonly host: ReturnType<Revision['hostOf']>;
  /** Mirrors the recorder's list of recent states. It stays empty in a replay with no restore. */
  private recent: unknown[] = [];
  /** @internal The calls and inputs of the entry just played, as the engine took them. */
  log: TickLog | undefined;

  /** Without a game it runs the logged commands; with one, the logged inputs. */
  constructor(revision: Revision, start: StartEntry, game: Game | undefined, checked: boolean) {
    const { line, snapshot, header, fromSetup } = start;
    const noGame = !game && explainNoGame(header);
    if (noGame) throw new CairnError('other-game', noGame);
    const { seed, players } = header.game ?? {};
    this.simulation = game && revision.startSimulation(game, { seed, players, config: header.config, checked });
    this.subject = this.simulation ?? atLine(line, () => revision.openWorld(snapshot, checked));
    this.world = this.simulation?.world ?? (this.subject as World);
    this.host = revision.hostOf(this.world);
    // Where the recording began with `setup`, its work is kept, so that it is checked too.
    if (game && !fromSetup) atLine(line, () => this.subject.restore(snapshot));
  }

  /** Throws 'invalid-replay' for a damaged snapshot, and any other CairnError for a tick that cannot be run. */
  play(entry: Entry): void {
    const subject: Restorable<unknown> = this.subject;
    this.log = undefined;
    if (entry.kind === 'restore') {
      atLine(entry.line, () => subject.restore(entry.snapshot));
      this.recent = [];
    } else if (entry.kind === 'rewind') {
      subject.restore(this.recent[this.recent.length - entry.back]);
    } else if (entry.kind !== 'start') {
      this.log = this.run(entry);
    }
    if (entry.kind === 'restore' || this.recent.length > 0) {
      this.recent.push(subject.checkpoint(this.recent.length === RECENT_STATES ? this.recent.shift() : undefined));
    }
  }

  /** Compares the entry just played with its outcome, causes before their effects. */
  compare(entry: Entry): Mismatch | undefined {
    const { simulation, world, log } = this;
    if (simulation && entry.kind === 'tick' && !isSameData(log?.inputs, entry.inputs)) {
      return { cause: 'inputs', detail: 'The logged inputs are not as a simulation would have quantised them.' };
    }
    if (simulation && entry.kind === 'tick' && !isSameData(log?.actions, entry.actions)) {
      return { cause: 'actions', detail: 'The logged actions are not as a simulation would have taken them.' };
    }
    if (log && 'commands' in entry && entry.commands !== undefined && !isSameData(log.commands, entry.commands)) {
      return compareCommands(log.commands, entry.commands);
    }
    if (world.tick !== entry.tick) return mismatch('world', "The world's tick", world.tick, entry.tick);
    if (world.hash() !== entry.hash) return mismatch('world', "The world's hash", world.hash(), entry.hash);
    const stateHash = simulation?.stateHash(log?.inputs, log?.actions);
    if (!simulation || isSameStateHash(stateHash, entry.stateHash)) return undefined;
    const covered = Object.keys(simulation.game.actions ?? {}).length > 0 ? ', inputs and actions' : ' and inputs';
    return mismatch('state', `The hash of the game's state${covered}`, stateHash, entry.stateHash);
  }

  private run(entry: Extract<Entry, { commands: unknown }>): TickLog {
    const { simulation } = this;
    if (simulation)
      return entry.kind === 'tick' ? simulation.advance(entry.inputs, entry.actions) : { commands: [], inputs: [] };
    const commands = runCommands(this.host, entry.commands);
    if (entry.kind === 'tick') this.subject.step();
    return { commands, inputs: [] };
  }
}

/** Gives back the commands as the world took them, which shows up even a change that rounding hides. */
function runCommands(host: Rerun['host'], logged: unknown): Command[] {
  if (!Array.isArray(logged)) throw invalid('commands', logged, 'an array');
  const taken: Command[] = [];
  const observer: WorldObserver = { command: (command) => taken.push(command), stepped() {}, restored() {} };
  host.observers.add(observer);
  try {
    for (const command of logged) host.run(command);
    return taken;
  } catch (error) {
    if (!(error instanceof CairnError)) throw error;
    throw new CairnError(error.code, `Logged command ${taken.length + 1} was refused: ${error.message}`);
  } finally {
    host.observers.delete(observer);
  }
}

function mismatch(cause: DivergenceCause, what: string, found: unknown, logged: unknown): Mismatch {
  return { cause, detail: `${what} is ${describe(found)}, but the replay has ${describe(logged)}.` };
}

/** Only the first command that differs is shown: after one that is added or missing, all the rest would be. */
function compareCommands(given: readonly Command[], logged: unknown): Mismatch {
  const cause = 'commands';
  if (!Array.isArray(logged)) return { cause, detail: `The logged commands are ${describe(logged)}, not an array.` };
  let index = 0;
  while (index < given.length && isSameData(given[index], logged[index])) index++;
  const [ours, theirs] = [given[index], logged[index]].map((command) =>
    command === undefined ? 'none' : describe(isRecord(command) ? command.op : command),
  );
  const difference = ours === theirs ? 'with other values than in the replay' : `but the replay has ${theirs}`;
  const differences: Difference[] = [];
  const path = `commands[${index}]`;
  if (ours === theirs) diffPlainData(path, logged[index], given[index], differences);
  else differences.push({ path, a: logged[index], b: given[index] });
  return { cause, detail: `Command ${index + 1} is ${ours}, ${difference}.`, differences };
}
