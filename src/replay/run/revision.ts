// The engine on which a replay is run: this release's own, or the sealed one of an earlier revision.
import { describe } from '../../errors.js';
import { SIMULATION_REVISION } from '../../state/versions.js';
import { type Host, hostOf } from '../../world/host.js';
import { type ReadonlyWorld, World } from '../../world/world.js';
import type { ReplayHeader } from '../format.js';
import type { Game } from '../game.js';
import { Simulation, type SimulationOptions } from '../simulation.js';

/** A sealed engine's worlds and simulations are of its own classes, and have only the members of their release. */
export interface Revision {
  readonly number: number;
  /** The built-in scenes of a sealed engine's release. */
  readonly scenes?: ReadonlyMap<string, Required<Game>>;
  openWorld(snapshot: Uint8Array, checked: boolean): World;
  startSimulation(game: Game, options: SimulationOptions): Simulation;
  hostOf(world: ReadonlyWorld): Pick<Host, 'run' | 'observers' | 'revivesHandles'>;
}

export const OWN_REVISION: Revision = {
  number: SIMULATION_REVISION,
  openWorld: (snapshot, checked) => World.fromSnapshot(snapshot, { checked }),
  startSimulation: (game, options) => new Simulation(game, options),
  hostOf,
};

/** Whether this release has the engine of a revision, as its own or sealed. */
export function isKnownRevision(number: number): boolean {
  return number >= 1 && number <= SIMULATION_REVISION;
}

/** Why that engine cannot reproduce the replay, if it cannot. */
export function explainOtherRevision(header: ReplayHeader, revision = OWN_REVISION): string | undefined {
  const { simulationRevision, packageVersion } = header;
  if (simulationRevision === revision.number) return undefined;
  const release = /^[\w.+-]{1,40}$/.test(packageVersion) ? packageVersion : describe(packageVersion);
  const revisions = `simulation revision ${simulationRevision}, and this release has ${SIMULATION_REVISION}`;
  const remedy = isKnownRevision(simulationRevision)
    ? `To run it on the engine of cairn-physics@${release}, call openReplay from 'cairn-physics/revisions'.`
    : `cairn-physics@${release} reproduces it.`;
  return `The replay was recorded under ${revisions}. ${remedy}`;
}
