// What cairn must reach, and what it aims for. A target whose runs were not asked for is left out.

import { figure, percent } from '../../figures.js';
import { ENGINES } from '../engines.js';
import { isMissing, type Results } from '../results.js';
import type { SceneName } from '../scenes/index.js';
import { centimetres, type Table } from './format.js';

/** How many times as fast as the faster of Rapier and Jolt. */
const SPEEDS: [measure: 'step' | 'rollback', scene: SceneName, must: number, aim: number][] = [
  ['step', 'truck', 20, 100],
  ['step', 'pyramid', 1, 2],
  ['step', 'pile', 1, 2],
  ['step', 'pyramid3d', 0.7, 1.5],
  ['step', 'rocks', 0.7, 1.5],
  ['step', 'joints', 0.7, 1.5],
  ['rollback', 'pile', 1.5, 3],
  ['rollback', 'truck', 30, 200],
];
/** m: stands in when Rapier is not run. */
const RAPIER_DRIFT = 0.06;

/** A capped run has timed other steps than the rest, so nothing is judged by it. */
function verdict(target: string, passes: boolean, runs: readonly { isCapped: boolean }[] = []): string {
  if (runs.some(({ isCapped }) => isCapped)) return `capped: ${target}`;
  return `${passes ? 'pass' : 'MISS'}: ${target}`;
}

function* speedRows(results: Results): Generator<string[]> {
  for (const [measure, scene, must, aim] of SPEEDS) {
    const ours = results.get(measure, scene, 'cairn');
    const rivals = (['rapier', 'jolt'] as const).flatMap((engine) => {
      const run = results.get(measure, scene, engine);
      return run ? { label: ENGINES[engine].label, ...run } : [];
    });
    if (!ours || rivals.length === 0) continue;
    const [faster] = rivals.sort((a, b) => a.ms - b.ms);
    const speed = faster.ms / ours.ms;
    yield [
      `Speed of a ${measure === 'step' ? 'step' : 'rollback frame'} of ${scene}`,
      `${figure(speed)}× ${faster.label}${rivals.length === 1 ? ' alone' : ''}`,
      ...[must, aim].map((target) => verdict(`${target}×`, speed >= target, [ours, ...rivals])),
    ];
  }
}

function* qualityRows(results: Results): Generator<string[]> {
  const pyramid = results.get('step', 'pyramid', 'cairn');
  if (pyramid) {
    const rapier = results.get('step', 'pyramid', 'rapier');
    const [drift, most] = [pyramid.quality.drift ?? Number.NaN, rapier?.quality.drift ?? RAPIER_DRIFT];
    const judged = verdict(`at most Rapier's ${centimetres(most)}`, drift <= most, [pyramid, rapier ?? pyramid]);
    yield ["Drift of the pyramid's top", centimetres(drift), judged];
  }
  const runs = results
    .rows('step')
    .flatMap(({ engine, result }) => (engine !== 'cairn' || isMissing(result) ? [] : result));
  const lost = runs.reduce((sum, { quality }) => sum + (quality.lost ?? 0), 0);
  if (runs.length > 0) yield ['Bodies lost', `${lost}`, verdict('none', lost === 0, runs)];
}

function* costRows(results: Results): Generator<string[]> {
  const saving = results.get('saving', 'pile', 'cairn');
  if (saving) {
    const share = (saving.checkpointMs + saving.hashMs) / saving.ms;
    yield ['Checkpoint and hash, of a step of pile', percent(share), verdict('under 15%', share < 0.15, [saving])];
  }
  const [rest, pile] = [results.get('step', 'rest', 'cairn'), results.get('step', 'pile', 'cairn')];
  if (rest && pile) {
    const share = rest.ms / pile.ms;
    yield ['A step of rest, of a step of pile', percent(share), verdict('under 1%', share < 0.01, [rest, pile])];
  }
  const growth = results.get('growth', 'pile', 'cairn');
  if (!growth) return;
  const { small, large } = growth;
  for (const [name, key] of [
    ['Time', 'ms'],
    ['Memory', 'bytes'],
  ] as const) {
    const factor = large[key] / large.bodies / (small[key] / small.bodies);
    const title = `${name} a body, from ${figure(small.bodies)} to ${figure(large.bodies)}`;
    yield [title, `${figure(factor)}×`, verdict('under 1.5×', factor < 1.5, [small, large])];
  }
}

function* byteRows(results: Results): Generator<string[]> {
  const resting = results.get('memory', 'rest', 'cairn');
  if (resting) {
    const { bodies, bytes, quality } = resting;
    const measured = `${figure(bytes / 1e6)} MB${quality.awake > 0 ? `, ${quality.awake} still awake` : ''}`;
    const passes = bytes <= 500e6 && quality.awake === 0;
    yield [`Memory of ${figure(bodies)} resting bodies`, measured, verdict('at most 500 MB', passes)];
  }
  for (const { scene, result } of results.rows('garbage'))
    if (!isMissing(result))
      yield [`Garbage in a warm step of ${scene}`, `${figure(result.warm)} B`, verdict('none', result.warm === 0)];
  const size = results.sizes.get('cairn');
  if (size) yield ['The core, gzipped', `${(size / 1000).toFixed(1)} kB`, verdict('under 100 kB', size < 100e3)];
}

export function targetTable(results: Results): Table {
  const rows = [speedRows, qualityRows, costRows, byteRows].flatMap((rowsOf) => [...rowsOf(results)]);
  const gaps = results.gaps().map(([run, reason]) => [`The part ${run}`, reason, 'not judged']);
  return [['Target', 'Measured', 'Must', 'Aim'], ...rows, ...gaps];
}
