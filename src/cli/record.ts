import { setImmediate as nextTurn } from 'node:timers/promises';
import { recordToFile } from '../node/index.js';
import { createBots } from '../replay/bots.js';
import { Simulation } from '../replay/index.js';
import { loadGame } from './load-game.js';
import { readConfig } from './read-config.js';
import { EXIT, Progress, print, printJson } from './terminal.js';

export interface RecordFlags {
  readonly ticks: number;
  readonly out: string;
  readonly seed?: string;
  readonly players?: number;
  readonly config?: string;
  readonly plain?: boolean;
  readonly checked?: boolean;
  readonly force?: boolean;
  readonly json?: boolean;
}

/** Signals are heard only between turns of the event loop. */
const TURN_MILLISECONDS = 50;
const STOP_SIGNALS = ['SIGINT', 'SIGTERM'] as const;

export async function record(gameName: string, flags: RecordFlags): Promise<number> {
  const { out, seed, players, checked } = flags;
  const game = await loadGame(gameName);
  const config = flags.config === undefined ? undefined : readConfig(flags.config);
  // The file is opened only once the game has started, so a mistake does not cost an earlier recording.
  const simulation = new Simulation(game, { seed, players, config, checked });
  const recorder = recordToFile(simulation, out, { gzip: !flags.plain, overwrite: flags.force === true });
  try {
    await playBots(simulation, flags.ticks, new Progress(`Recording ${out}`, flags.ticks));
  } finally {
    recorder.stop();
  }
  const [ticks, hash] = [simulation.tick, simulation.world.hash()];
  const interrupted = ticks < flags.ticks;
  const summary = `${ticks} ticks of ${game.name} to ${out}. Hash ${hash}.`;
  if (flags.json) printJson({ file: out, game: game.name, ticks, hash, interrupted });
  else print(interrupted ? `Interrupted. Recorded ${summary}` : `Recorded ${summary}`);
  return interrupted ? EXIT.interrupted : EXIT.fine;
}

/** Ends early at Ctrl-C. */
async function playBots(simulation: Simulation, ticks: number, progress: Progress): Promise<void> {
  const nextInputs = createBots(simulation.game.input, simulation.players, simulation.seed);
  let isInterrupted = false;
  const interrupt = (): void => {
    isInterrupted = true;
  };
  for (const signal of STOP_SIGNALS) process.once(signal, interrupt);
  try {
    while (simulation.tick < ticks && !isInterrupted) {
      const turnEnd = performance.now() + TURN_MILLISECONDS;
      do simulation.step(nextInputs());
      while (simulation.tick < ticks && performance.now() < turnEnd);
      progress.show(simulation.tick);
      await nextTurn();
    }
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
    progress.clear();
  }
}
