// Plans the runs, starts each in a fresh process, and keeps what they print.
import { ENGINE_NAMES, type EngineName, ONLOOKERS } from './engines.js';
import type { Measured, MeasureName } from './measures/index.js';
import { middleOf } from './measures/player.js';
import type { Missing } from './measures/time.js';
import type { Limits } from './options.js';
import { pathOf } from './prepare.js';
import { SCENE_NAMES, type SceneName } from './scenes/index.js';
import { gzippedSizeOf } from './size.js';
import { Run, runInTurns } from './turns.js';

export interface Settings extends Limits {
  readonly engines: EngineName[];
  readonly scenes: SceneName[];
  readonly parts: (MeasureName | 'size')[];
  readonly repeat: number;
  readonly runtime: string;
}

interface Plan<Name extends MeasureName> {
  readonly scenes: readonly SceneName[];
  /** Default cairn alone. */
  readonly engines?: readonly EngineName[];
  /** What the median of repeats goes by. A measure without it hardly feels noise, and is taken once. */
  readonly rank?: (result: Measured<Name>) => number;
}

const PLANS: { [Name in MeasureName]: Plan<Name> } = {
  step: { scenes: SCENE_NAMES, engines: ENGINE_NAMES, rank: ({ ms }) => ms },
  rollback: {
    scenes: ['pile', 'small', 'truck'],
    engines: ENGINE_NAMES.filter((name) => name !== 'fallback'),
    rank: ({ ms }) => ms,
  },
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

/** The jobs of each measure and scene. */
function planHeats({ parts, scenes, engines }: Settings): Job[][] {
  const measures = parts.filter((part) => part !== 'size');
  return measures.flatMap((measure) => {
    const plan = PLANS[measure];
    const entrants = engines.filter((name) => (plan.engines ?? ['cairn']).includes(name));
    return scenes
      .filter((name) => plan.scenes.includes(name))
      .map((scene) => entrants.map((engine) => ({ measure, scene, engine, runs: [] })));
  });
}

function runOf({ measure, scene, engine }: Job, { runtime, cap, short }: Settings, hasRivals: boolean): Run {
  const seconds = ONLOOKERS.includes(engine) ? Math.ceil(cap / 6) : cap;
  const flags = [
    '--cap',
    `${seconds}`,
    ...(short ? ['--short', `${short}`] : []),
    ...(hasRivals ? ['--in-turns'] : []),
  ];
  return new Run(runtime, [pathOf('dist/run.js'), engine, scene, measure, ...flags]);
}

function resultOf({ ending, output }: Run): object {
  if (ending !== 0) {
    process.exitCode = 1;
    return { missing: `failed with ${typeof ending === 'number' ? `exit code ${ending}` : ending}` };
  }
  // An engine may print lines of its own first.
  return JSON.parse(output.trim().split('\n').at(-1) ?? '', (_, value) => (value === 'NaN' ? Number.NaN : value));
}

export class Results {
  /** Bytes, gzipped. */
  readonly sizes = new Map<EngineName, number>();
  private readonly jobs: Job[] = [];

  async measure(settings: Settings): Promise<this> {
    const first = planHeats(settings);
    const repeated = first.map((jobs) =>
      jobs.filter(({ measure, engine }) => PLANS[measure].rank && !ONLOOKERS.includes(engine)),
    );
    const heats = [...first, ...Array.from({ length: settings.repeat - 1 }, () => repeated).flat()].filter(
      (jobs) => jobs.length > 0,
    );
    this.jobs.push(...first.flat());
    for (const [index, jobs] of heats.entries()) {
      const engines = jobs.map(({ engine }) => engine).join(', ');
      console.error(`[${index + 1}/${heats.length}] ${jobs[0].measure}: ${jobs[0].scene} in ${engines}`);
      const runs = jobs.map((job) => runOf(job, settings, jobs.length > 1));
      await runInTurns(runs);
      for (const [place, job] of jobs.entries()) job.runs.push(resultOf(runs[place]));
    }
    if (settings.parts.includes('size'))
      for (const engine of settings.engines.filter((name) => name !== 'fallback'))
        this.sizes.set(engine, gzippedSizeOf(engine));
    return this;
  }

  rows<Name extends MeasureName>(measure: Name): Row<Name>[] {
    const { rank = () => 0 }: Plan<Name> = PLANS[measure];
    return this.jobs
      .filter((job) => job.measure === measure)
      .map(({ scene, engine, runs }) => {
        return { scene, engine, result: runs.find(isMissing) ?? middleOf(runs as Measured<Name>[], rank) };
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
