import { figure, percent } from '../../figures.js';
import { ENGINES, RIVALS } from '../engines.js';
import type { Measured, MeasureName } from '../measures/index.js';
import type { Timing } from '../measures/time.js';
import { isMissing, type Results } from '../results.js';
import { SCENE_NAMES, type SceneName } from '../scenes/index.js';
import { centimetres, describeQuality, type Table } from './format.js';

/** Phases that stay under this share in every scene are shown together. */
const MIN_SHARE = 0.01;
/** Of a step. A phase that takes less may have been sampled only once. */
const MIN_PHASE_MS = 0.003;

/** One or more rows for each run of a measure, after its scene and its engine. */
function tableOf<Name extends MeasureName>(
  results: Results,
  measure: Name,
  heading: string[],
  rowsOf: (result: Measured<Name>) => string[][],
): Table {
  const rows = results.rows(measure).flatMap(({ scene, engine, result }) => {
    const cells = isMissing(result) ? [[result.missing]] : rowsOf(result);
    return cells.map((row) => [scene, ENGINES[engine].label, ...row]);
  });
  return [['Scene', 'Engine', ...heading], ...rows];
}

function timeOf({ ms, isCapped, count }: Timing): string {
  return isCapped ? `${figure(ms)} (capped, ${count} timed)` : figure(ms);
}

function timesOf(run: Timing): string[] {
  return [timeOf(run), figure(run.p99Ms), figure(run.slowestMs)];
}

function phaseTable(results: Results): Table {
  const columns = results
    .rows('phases')
    .flatMap(({ scene, result }) => (isMissing(result) ? [] : { scene, ...result }));
  if (columns.length === 0) return tableOf(results, 'phases', ['Phases'], () => []);
  const sharesOf = (phase: string): number[] => columns.map(({ shares }) => shares[phase] ?? 0);
  const largest = (phase: string): number => Math.max(...sharesOf(phase));
  const phases = [...new Set(columns.flatMap(({ shares }) => Object.keys(shares)))]
    .filter((phase) => columns.some(({ shares, ms }) => shares[phase] >= Math.max(MIN_SHARE, MIN_PHASE_MS / ms)))
    .sort((a, b) => largest(b) - largest(a));
  const others = columns.map(({ shares }) => phases.reduce((left, phase) => left - (shares[phase] ?? 0), 1));
  const cell = (share: number): string => `${Math.max(0, 100 * share).toFixed(1)}%`;
  return [
    ['Phase', ...columns.map(({ scene }) => scene)],
    ...phases.map((phase) => [phase, ...sharesOf(phase).map(cell)]),
    ['all else', ...others.map(cell)],
    ['ms a step, profiled', ...columns.map(({ ms }) => figure(ms))],
  ];
}

/** By the name of the part that each shows. */
export function tablesOf(results: Results): Record<MeasureName | 'size', Table> {
  return {
    step: tableOf(results, 'step', ['ms a step', '99th percentile', 'Slowest', 'Quality'], (run) => [
      [...timesOf(run), describeQuality(run.quality)],
    ]),
    rollback: tableOf(
      results,
      'rollback',
      ['ms a rollback frame', '99th percentile', 'Slowest', 'Second run', 'Quality'],
      (run) => [
        [
          ...timesOf(run),
          run.mismatch === 0 ? 'exact' : `${centimetres(run.mismatch)} off`,
          describeQuality(run.quality),
        ],
      ],
    ),
    saving: tableOf(results, 'saving', ['Step, ms', 'Checkpoint, ms', 'Hash, ms', 'Both, of a step'], (run) => [
      [timeOf(run), figure(run.checkpointMs), figure(run.hashMs), percent((run.checkpointMs + run.hashMs) / run.ms)],
    ]),
    growth: tableOf(results, 'growth', ['Bodies', 'ms a step', 'µs a body', 'kB a body', 'Quality'], (growth) =>
      [growth.small, growth.large].map((run) => [
        figure(run.bodies),
        timeOf(run),
        figure((1000 * run.ms) / run.bodies),
        figure(run.bytes / 1000 / run.bodies),
        describeQuality(run.quality),
      ]),
    ),
    memory: tableOf(results, 'memory', ['Bodies', 'MB held', 'Peak MB of the process', 'Quality'], (run) => [
      [figure(run.bodies), figure(run.bytes / 1e6), figure(run.peakBytes / 1e6), describeQuality(run.quality)],
    ]),
    garbage: tableOf(results, 'garbage', ["Bytes a step at the scene's end", 'Once warm'], (run) => [
      [figure(run.early), figure(run.warm)],
    ]),
    phases: phaseTable(results),
    size: [
      ['Engine', 'kB, minified and gzipped'],
      ...[...results.sizes].map(([engine, bytes]) => [ENGINES[engine].label, (bytes / 1000).toFixed(1)]),
    ],
  };
}

/** How many times as fast as the fastest rival. One that lost bodies did less work, and is passed over. */
function speedOf(results: Results, measure: 'step' | 'rollback', scene: SceneName): string {
  const ours = results.get(measure, scene, 'cairn');
  const rivals = RIVALS.flatMap((engine) => {
    const run = results.get(measure, scene, engine);
    return run && !run.quality.lost ? { label: ENGINES[engine].label, ...run } : [];
  });
  if (!ours || rivals.length === 0) return '';
  const [fastest] = rivals.sort((a, b) => a.ms - b.ms);
  // A capped run has timed other steps than the rest.
  const capped = [ours, ...rivals].some(({ isCapped }) => isCapped) ? ' (capped)' : '';
  return `${figure(fastest.ms / ours.ms)}× ${fastest.label}${rivals.length === 1 ? ' alone' : ''}${capped}`;
}

export function speedTable(results: Results): Table {
  const rows = SCENE_NAMES.map((scene) => [
    scene,
    speedOf(results, 'step', scene),
    speedOf(results, 'rollback', scene),
  ]);
  return [['Scene', 'A step', 'A rollback frame'], ...rows.filter(([, step, frame]) => step || frame)];
}
