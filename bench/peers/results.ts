// Plans the runs, starts each in a fresh process, and keeps what they print.
import { spawnSync } from 'node:child_process';
import { type EngineName, ONLOOKERS } from './engines.js';
import type { Measured, MeasureName } from './measures/index.js';
import { middleOf } from './measures/player.js';
import type { Missing } from './measures/time.js';
import type { Limits } from './options.js';
import { pathOf } from './prepare.js';
import { SCENE_NAMES, type SceneName } from './scenes/index.js';
import { gzippedSizeOf } from './size.js';

export interface Settings extends Limits {
  readonly engines: EngineName[];
  readonly scenes: SceneName[];
  readonly parts: (MeasureName | 'size')[];
  readonly repeat: number;
  readonly runtime: string;
}

interface Plan<Name extends MeasureName> {
  readonly scenes: readonly SceneName[];
  readonly hasPeers?: boolean;
  /** What the median of repeats goes by. A measure without it hardly feels noise, and is taken once. */
  readonly rank?: (result: Measured<Name>) => number;
}

const PLANS: { [Name in MeasureName]: Plan<Name> } = {
  step: { scenes: SCENE_NAMES, hasPeers: true, rank: ({ ms }) => ms },
  rollback: { scenes: ['pile', 'truck'], hasPeers: true, rank: ({ ms }) => ms },
  saving: { scenes: ['pile'], rank: ({ ms, checkpointMs, hashMs }) => (checkpointMs + hashMs) / ms },
  growth: { scenes: ['pile'], rank: ({ small, large }) => large.ms / small.ms },
  memory: { scenes: ['rest'] },
  garbage: { scenes: ['pile', 'truck', 'rocks', 'joints'] },
  phases: { scenes: SCENE_NAMES },
};

export const PARTS = [...Object.keys(PLANS), 'size'];

interface Job {
  readonly measure: MeasureName;
  readonly scene: SceneName;
  readonly engine: EngineName;
  readonly runs: object[];
}

/** The median run of one job. */
export interface Row<Name extends MeasureName> {
  readonly scene: SceneName;
  readonly engine: EngineName;
  readonly result: Measured<Name> | Missing;
}

function planJobs({ parts, scenes, engines }: Settings): Job[] {
  const jobs: Job[] = [];
  for (const measure of parts.filter((part) => part !== 'size')) {
    const plan = PLANS[measure];
    for (const scene of scenes.filter((name) => plan.scenes.includes(name)))
      for (const engine of engines.filter((name) => plan.hasPeers || name === 'cairn'))
        jobs.push({ measure, scene, engine, runs: [] });
  }
  return jobs;
}

function runOnce({ measure, scene, engine }: Job, { runtime, cap, short }: Settings): object {
  const seconds = ONLOOKERS.includes(engine) ? Math.ceil(cap / 6) : cap;
  const limits = ['--cap', `${seconds}`, ...(short ? ['--short', `${short}`] : [])];
  const { status, signal, stdout } = spawnSync(runtime, [pathOf('dist/run.js'), engine, scene, measure, ...limits], {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  if (status !== 0) {
    process.exitCode = 1;
    return { missing: `failed with ${signal ?? `exit code ${status}`}` };
  }
  // An engine may print lines of its own first.
  return JSON.parse(stdout.trim().split('\n').at(-1) ?? '', (_, value) => (value === 'NaN' ? Number.NaN : value));
}

export class Results {
  /** Bytes, gzipped. */
  readonly sizes = new Map<EngineName, number>();
  private readonly jobs: Job[];

  /** Every job has its turn before any is repeated, so that a slow spell of the machine falls on all engines. */
  constructor(settings: Settings) {
    this.jobs = planJobs(settings);
    const repeated = this.jobs.filter(({ measure, engine }) => PLANS[measure].rank && !ONLOOKERS.includes(engine));
    const turns = [...this.jobs, ...Array.from({ length: settings.repeat - 1 }, () => repeated).flat()];
    for (const [index, job] of turns.entries()) {
      console.error(`[${index + 1}/${turns.length}] ${job.measure}: ${job.scene} in ${job.engine}`);
      job.runs.push(runOnce(job, settings));
    }
    if (settings.parts.includes('size'))
      for (const engine of settings.engines.filter((name) => name !== 'fallback'))
        this.sizes.set(engine, gzippedSizeOf(engine));
  }

  rows<Name extends MeasureName>(measure: Name): Row<Name>[] {
    const { rank = () => 0 }: Plan<Name> = PLANS[measure];
    return this.jobs
      .filter((job) => job.measure === measure)
      .map(({ scene, engine, runs }) => {
        return { scene, engine, result: runs.find(isMissing) ?? middleOf(runs as Measured<Name>[], rank) };
      });
  }

  /** cairn's runs that gave no figures, each with the reason. */
  gaps(): [run: string, reason: string][] {
    return this.jobs.flatMap(({ measure, scene, engine, runs }) => {
      const failure = runs.find(isMissing);
      return engine === 'cairn' && failure ? [[`${measure} of ${scene}`, failure.missing]] : [];
    });
  }

  /** Undefined if it was not run, or gave no figures. */
  get<Name extends MeasureName>(measure: Name, scene: SceneName, engine: EngineName): Measured<Name> | undefined {
    const result = this.rows(measure).find((row) => row.scene === scene && row.engine === engine)?.result;
    return result && !isMissing(result) ? result : undefined;
  }
}

export function isMissing(result: object): result is Missing {
  return 'missing' in result;
}
