import { PART_NAMES } from '../../src/compare/differences.js';
import { type Differences, type FieldList, type Frame, POSE_WIDTH, type Report, type Verdict } from '../protocol.js';
import type { Picture } from '../stage/stage.js';
import { button, byId, count, element, setText } from './dom.js';
import type { Links } from './inspector.js';
import type { Playhead } from './playhead.js';
import { startWorker, type Track } from './track.js';

const MAX_VALUE_LENGTH = 80;

const HEADINGS: Record<FieldList['kind'], string> = {
  causes: 'Logged',
  run: 'As drawn',
  stored: 'In the keyframes',
  closing: 'After the last step',
};

/** Numbers get as few digits as tell them apart. */
function spell(a: unknown, b: unknown): string[] {
  if (typeof a !== 'number' || typeof b !== 'number') return [a, b].map((value) => JSON.stringify(value) ?? 'none');
  let digits = 5;
  while (digits < 17 && a.toPrecision(digits - 1) === b.toPrecision(digits - 1)) digits++;
  return [a, b].map((value) => String(Number.isInteger(value) ? value : Number(value.toPrecision(digits))));
}

/** The ids of the bodies that are placed differently, or that only one frame has. */
export function bodiesApart(a: Frame, b: Frame): Set<number> {
  const ids = new Set(b.layout.bodies.map(({ id }) => id));
  a.layout.bodies.forEach(({ id }, slot) => {
    const other = b.layout.slots.get(id);
    let isSame = other !== undefined;
    for (let at = 0; isSame && at < POSE_WIDTH; at++) {
      isSame = a.poses[POSE_WIDTH * slot + at] === b.poses[POSE_WIDTH * (other as number) + at];
    }
    if (isSame) ids.delete(id);
    else ids.add(id);
  });
  return ids;
}

function headlineOf({ tick, parts }: Verdict): string {
  if (tick === undefined) return 'They do not differ.';
  const names = new Intl.ListFormat('en-GB').format(parts.map((part) => PART_NAMES[part]));
  return `They first differ at tick ${tick}, in ${names}.`;
}

/** Sets a second replay beside the first. Indices are those of the first. */
export class ComparePanel {
  readonly b: Track;
  /** Where they first differ, once that is known. */
  first: number | undefined;
  private readonly a: Track;
  private readonly links: Links;
  /** Runs the code of `cairn diff`, which may take as long as both replays. */
  private readonly judge: Worker;
  private verdict: Verdict | undefined;
  /** Those that both have, and at which either holds a snapshot. */
  private readonly keyframes: number[];
  private asked: number | undefined;
  private answer: { readonly index: number; readonly differences: Differences } | undefined;

  /** `onVerdict` is called with `first`, each time that more is known. */
  constructor(a: Track, b: Track, links: Links, onVerdict: (first: number | undefined) => void) {
    [this.a, this.b, this.links] = [a, b, links];
    this.keyframes = (a.history.outline.logged ?? []).flatMap(({ hasKeyframe }, index) => {
      const other = b.history.outline.logged?.[this.counterpart(index) ?? -1];
      return other && (hasKeyframe || other.hasKeyframe) ? [index] : [];
    });
    setText(byId('name-a'), a.name);
    setText(byId('name-b'), b.name);
    setText(byId('verdict'), 'Comparing…');
    for (const id of ['fields', 'notes']) byId(id).replaceChildren();
    this.judge = startWorker((report) => {
      this.hear(report);
      onVerdict(this.first);
    });
    this.judge.postMessage({ type: 'judge', files: [a.subject, b.subject] });
  }

  close(): void {
    this.judge.terminate();
    this.b.close();
  }

  /** Takes the reports of both tracks. The second's specimen goes to the worker of the first, which compares them. */
  take(report: Report): void {
    const { asked } = this;
    if (report.type === 'sampled' && asked !== undefined && report.index === this.counterpart(asked)) {
      this.a.ask({ type: 'compare', index: asked, other: report.specimen });
    } else if (report.type === 'compared') {
      this.answer = report;
      byId('fields').replaceChildren(...report.differences.lists.flatMap((list) => this.rows(list)));
    }
  }

  /** Gives what the stage should add to the picture. */
  update({ index, moment, isPlaying }: Playhead): Pick<Picture, 'differing' | 'other'> {
    const otherIndex = this.counterpart(index);
    if (otherIndex !== undefined) this.b.focus(otherIndex, false);
    if (otherIndex !== undefined && !isPlaying && this.asked !== index) {
      this.asked = index;
      this.b.ask({ type: 'sample', index: otherIndex });
    }
    const differences = this.answer?.index === index ? this.answer.differences : undefined;
    this.showButtons(index);
    byId('field-table').hidden = !differences?.lists.length;
    setText(byId('field-count'), this.describe(index, otherIndex !== undefined, isPlaying, differences));

    const { frames } = this.b.history;
    const frame = otherIndex === undefined ? undefined : frames.get(otherIndex);
    if (moment?.frame.index !== index || !frame) return { differing: new Set(differences?.bodies) };
    return {
      differing: new Set([...bodiesApart(moment.frame, frame), ...(differences?.bodies ?? [])]),
      other: { moment: { ...moment, frame, next: frames.get(frame.index + 1) }, meshes: this.b.meshes },
    };
  }

  /** The index in B of the same tick, if it has that tick. */
  private counterpart(index: number): number | undefined {
    const tick = this.a.history.tickAt(index);
    const other = this.b.history.indexOf(tick);
    return this.b.history.tickAt(other) === tick ? other : undefined;
  }

  private indexOf(tick: number | undefined): number | undefined {
    return tick === undefined ? undefined : this.a.history.indexOf(tick);
  }

  private hear(report: Report): void {
    if (report.type === 'judged') {
      this.verdict = report.verdict;
      this.first = this.indexOf(report.verdict.tick);
      setText(byId('verdict'), headlineOf(report.verdict));
      setText(byId('notes'), report.verdict.notes.join(' '));
    }
    if (report.type === 'judging' && !this.verdict) setText(byId('verdict'), `Comparing… ${report.text}`);
    if (report.type === 'failed' && !this.verdict) setText(byId('verdict'), report.message);
    if (report.type === 'failed' || (report.type === 'judged' && report.isFinal)) this.judge.terminate();
  }

  private showButtons(index: number): void {
    const targets = {
      'first-difference': this.first,
      'first-in-world': this.indexOf(this.verdict?.worldTick),
      'next-keyframe': this.keyframes.find((keyframe) => keyframe > index),
    };
    for (const [id, target] of Object.entries(targets)) {
      // A button that hides would drop the focus.
      if (target === undefined && document.activeElement === byId(id)) byId('first-difference').focus();
      Object.assign(byId(id), { hidden: target === undefined, onclick: () => this.links.seek(target as number) });
    }
  }

  private describe(index: number, isShared: boolean, isPlaying: boolean, differences?: Differences): string {
    const tick = this.a.history.tickAt(index);
    if (!isShared) return `B has no tick ${tick}.`;
    if (!differences) return isPlaying ? 'Pause to see the fields.' : `Reading tick ${tick}…`;
    const { lists, bodies, areRun } = differences;
    const total = lists.reduce((sum, list) => sum + list.count, 0);
    const fields = count(total, 'field differs', 'fields differ');
    if (!areRun) return `Tick ${tick} cannot be run in both. In the files, ${fields}.`;
    if (total === 0) return `Tick ${tick}: no input, call or field of the world differs.`;
    return `Tick ${tick}: ${fields}${bodies.length > 0 ? `, in ${count(bodies.length, 'body', 'bodies')}` : ''}.`;
  }

  private rows({ kind, fields, count: total }: FieldList): HTMLElement[] {
    const title = HEADINGS[kind] + (fields.length < total ? `: ${fields.length} of ${total.toLocaleString('en')}` : '');
    const heading = element('tr', 'dim', ...[title, 'A', 'B'].map((text) => element('th', '', text)));
    const rows = fields.map(({ path, a, b }) => {
      const id = /^bodies\[(\d+)\]/.exec(path)?.[1];
      // A long path breaks before a dot.
      const steps = path.slice(0, MAX_VALUE_LENGTH).split(/(?=\.)/);
      const name = id ? button('', () => this.links.select(Number(id)), 'link') : element('span', '');
      name.append(...steps.flatMap((step) => [step, element('wbr', '')]));
      const cells = spell(a, b).map((text) => element('td', '', text.slice(0, MAX_VALUE_LENGTH)));
      return element('tr', '', element('th', '', name), ...cells);
    });
    return [heading, ...rows];
  }
}
