// The line under the chart: the tick, its counts and its hash.
import { byId, count, setText, showInField } from './dom.js';
import type { History } from './history.js';
import type { Playhead } from './playhead.js';

function activityOf(history: History, { index, moment, isHeldBack }: Playhead): string {
  if (moment && moment.frame.index < index) {
    return `Tick ${history.tickAt(index)} cannot be run. This is tick ${history.tickAt(moment.frame.index)}.`;
  }
  if (moment) return isHeldBack ? 'Playing as fast as it simulates' : '';
  const run = history.marks.length;
  return index > run ? `Seeking… ${Math.floor((100 * run) / index)}%` : 'Seeking…';
}

function verdictOf(history: History, index: number): string {
  const matches = history.matches(index);
  if (matches === undefined) return 'live';
  return matches ? '✓ matches the recording' : '✗ differs from the recording';
}

export function showStatus(history: History, playhead: Playhead): void {
  const { index, isPlaying, speed } = playhead;
  const { marks, outline, firstMismatch, lastIndex, isLive } = history;
  showInField(byId('tick'), String(history.tickAt(index)));
  const seconds = `${(history.tickAt(index) / outline.tickRate).toFixed(2)} s`;
  setText(byId('time'), isLive ? seconds : `of ${history.tickAt(lastIndex)} · ${seconds}`);
  Object.assign(byId('play'), { className: isPlaying ? 'playing' : '', ariaLabel: isPlaying ? 'Pause' : 'Play' });
  byId<HTMLSelectElement>('speed').value = String(speed);
  setText(byId('activity'), activityOf(history, playhead));

  const mark = marks.at(index);
  const counts = mark && { ...mark, asleep: mark.total - mark.simulated - mark.merged };
  for (const name of ['simulated', 'merged', 'asleep'] as const) {
    setText(byId(name), counts?.[name].toLocaleString('en') ?? '–');
  }
  setText(byId('hash'), mark?.hash ?? '');
  setText(byId('match'), mark ? verdictOf(history, index) : '');
  byId('match').dataset.matches = String(mark && history.matches(index));
  byId('match').title = isLive ? '' : `Recorded: ${outline.logged?.[index].hash.slice(0, 64)}`;

  const isChecked = !isLive && firstMismatch === undefined;
  const checked = marks.length > lastIndex ? `All ${count(lastIndex, 'tick')} checked` : 'Checking…';
  setText(byId('checked'), isChecked && !history.isStopped ? checked : '');
  byId('mismatch').hidden = firstMismatch === undefined;
  if (firstMismatch !== undefined) setText(byId('mismatch'), `Diverges at tick ${history.tickAt(firstMismatch)}`);
}
