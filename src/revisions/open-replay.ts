import { Replay } from '../replay/replay.js';
import { isKnownRevision } from '../replay/run/revision.js';
import { loadRevision } from './sealed.js';

/**
 * Opens a replay on the engine of the simulation revision that recorded it. It takes what `Replay.parse` takes, or a
 * replay, such as one from `readReplay`. One of a later revision than this release opens, but cannot be run.
 */
export async function openReplay(contents: Uint8Array | ArrayBuffer | string | Replay): Promise<Replay> {
  const replay = contents instanceof Replay ? contents : Replay.parse(contents);
  const { simulationRevision } = replay.header;
  if (simulationRevision === replay.revision.number || !isKnownRevision(simulationRevision)) return replay;
  return replay.on(await loadRevision(simulationRevision));
}
