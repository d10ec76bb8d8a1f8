import { recordToFile } from '../../node/index.js';
import { createPlay } from '../../replay/bots.js';
import { Simulation } from '../../replay/index.js';
import { readConfig } from '../files.js';
import { loadGame } from '../load-game.js';
import { EXIT, Progress, print, printJson, repeatUntilInterrupted } from '../terminal.js';

export interface RecordFlags {
  readonly ticks: number;
  readonly out: string;
  readonly seed?: string;
  readonly players?: number;
  readonly config?: string;
  readonly plain?: boolean;
  readonly keyframes?: number;
  readonly calls: boolean;
  readonly checked?: boolean;
  readonly force?: boolean;
  readonly json?: boolean;
}

export async function record(gameName: string, flags: RecordFlags): Promise<number> {
  const { out, seed, players, checked } = flags;
  const game = await loadGame(gameName);
  const config = flags.config === undefined ? undefined : readConfig(flags.config);
  // The file is opened only once the game has started, so a mistake does not cost an earlier recording.
  const simulation = new Simulation(game, { seed, players, config, checked });
  const recorder = recordToFile(simulation, out, {
    gzip: !flags.plain,
    overwrite: flags.force === true,
    keyframeInterval: flags.keyframes,
    calls: flags.calls,
  });
  const nextTick = createPlay(game, simulation.players, simulation.seed);
  try {
    await repeatUntilInterrupted(flags.ticks, new Progress(`Recording ${out}`, flags.ticks), () => {
      const { inputs, actions } = nextTick();
      simulation.step(inputs, actions);
    });
  } finally {
    recorder.stop();
  }
  const [ticks, hash] = [simulation.tick, simulation.world.hash()];
  const interrupted = ticks < flags.ticks;
  const summary = `${ticks} ticks of ${game.name} to ${out}. Hash ${hash}.`;
  if (flags.json) printJson({ ok: !interrupted, file: out, game: game.name, ticks, hash, interrupted });
  else print(interrupted ? `Interrupted. Recorded ${summary}` : `Recorded ${summary}`);
  return interrupted ? EXIT.interrupted : EXIT.fine;
}
