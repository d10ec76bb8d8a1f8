import type { Profiler } from 'node:inspector';
import { mean } from '../../figures.js';
import type { Player } from './player.js';

const SAMPLE_MICROSECONDS = 200;
const LEADING_ON = ['step', 'advanceStep', 'findContacts', 'run'];

export interface Phases {
  /** A step with its hash, under the profiler. */
  readonly ms: number;
  /** By the name of each function that `Core.step` calls, with `hash` and the collector. They add up to 1. */
  readonly shares: Record<string, number>;
}

/** A sample belongs to the outermost of the package's functions on its stack, leaving aside those that only lead on. */
function countSamples({ nodes, samples = [] }: Profiler.Profile): Map<string, number> {
  const packageFolder = new URL('../../../dist/', import.meta.url).href;
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const phaseOfNode = new Map<number, string | undefined>();
  const visit = ({ id, callFrame, children = [] }: Profiler.ProfileNode, outer?: string): void => {
    const isKernel = callFrame.url.startsWith('wasm:') && /^[a-zA-Z]+$/.test(callFrame.functionName);
    const isOurs =
      isKernel || callFrame.url.startsWith(packageFolder) || callFrame.functionName === '(garbage collector)';
    // The bundler tells equal names apart by a suffix.
    const name = callFrame.functionName.replace(/\$\d+$/, '') || '(anonymous)';
    // What `run` does in JavaScript is the cost of a call into the kernel.
    const isLedOn = outer === undefined || (LEADING_ON.includes(outer) && (outer !== 'run' || isKernel));
    const phase = isOurs && isLedOn ? name.replace('refreshDigests', 'hash') : outer;
    phaseOfNode.set(id, phase);
    for (const child of children) visit(byId.get(child) as Profiler.ProfileNode, phase);
  };
  visit(nodes[0]);
  const counts = new Map<string, number>();
  for (const sample of samples) {
    const phase = phaseOfNode.get(sample);
    if (phase !== undefined) counts.set(phase, (counts.get(phase) ?? 0) + 1);
  }
  return counts;
}

export async function measurePhases(player: Player): Promise<Phases> {
  const { Session } = await import('node:inspector/promises');
  const session = new Session();
  session.connect();
  await session.post('Profiler.enable');
  await session.post('Profiler.setSamplingInterval', { interval: SAMPLE_MICROSECONDS });
  const { timedSteps, warmUpSteps = 0 } = player.scene;
  player.settle();
  player.play(warmUpSteps);
  await session.post('Profiler.start');
  const ms = mean(player.play(timedSteps - warmUpSteps));
  const { profile } = await session.post('Profiler.stop');
  session.disconnect();
  const counts = [...countSamples(profile)];
  const total = counts.reduce((sum, [, count]) => sum + count, 0);
  return { ms, shares: Object.fromEntries(counts.map(([phase, count]) => [phase, count / total])) };
}
