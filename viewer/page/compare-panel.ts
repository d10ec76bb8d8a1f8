import type { Differences, Report } from '../protocol.js';
import type { Picture } from '../stage/stage.js';
import { bodiesApart, Comparison, type DifferenceKind } from './comparison.js';
import { button, byId, count, element, setText } from './dom.js';
import type { Links } from './inspector.js';
import type { Playhead } from './playhead.js';
import type { Track } from './track.js';

const MAX_VALUE_LENGTH = 80;

const EXPLANATIONS: Record<DifferenceKind, string> = {
  world: '',
  claim: 'Only the recorded hashes differ there: run here, both give one world, so a recorder computed another.',
  state: "Only the game's state, inputs or actions differ there. The worlds are the same.",
};

/** Numbers get as few digits as tell them apart. */
function spell(a: unknown, b: unknown): string[] {
  if (typeof a !== 'number' || typeof b !== 'number') return [a, b].map((value) => JSON.stringify(value) ?? 'none');
  let digits = 5;
  while (digits < 17 && a.toPrecision(digits - 1) === b.toPrecision(digits - 1)) digits++;
  return [a, b].map((value) => String(Number.isInteger(value) ? value : Number(value.toPrecision(digits))));
}

/** Sets a second replay beside the first. */
export class ComparePanel {
  readonly comparison: Comparison;
  readonly b: Track;
  private readonly a: Track;
  private readonly links: Links;
  /** The first that both have, from the first difference on. */
  private keyframe: number | undefined;
  private asked: number | undefined;
  private answer: { readonly index: number; readonly differences: Differences } | undefined;

  constructor(a: Track, b: Track, links: Links) {
    [this.a, this.b, this.links] = [a, b, links];
    this.comparison = new Comparison(a.history, b.history);
    setText(byId('name-a'), a.name);
    setText(byId('name-b'), b.name);
    byId('fields').replaceChildren();
    byId('first-difference').onclick = () => this.jump();
    byId('next-keyframe').onclick = () => links.seek(this.keyframe ?? 0);
    byId('first-in-world').onclick = () => links.seek(this.comparison.firstInWorld ?? 0);
  }

  jump(): void {
    if (this.comparison.first) this.links.seek(this.comparison.first.index);
  }

  /** Looks on, and jumps to the first difference when it finds it. */
  search(): void {
    const wasFound = this.comparison.first !== undefined;
    this.comparison.update();
    if (wasFound || !this.comparison.first) return;
    this.keyframe = this.comparison.sharedKeyframe(this.comparison.first.index);
    this.jump();
  }

  /** Takes the reports of both workers. The second's snapshot goes to the first, which does the `diff`. */
  take(report: Report): void {
    const { comparison, asked } = this;
    if (report.type === 'sampled' && asked !== undefined && report.index === comparison.counterpart(asked)) {
      this.a.ask({ type: 'compare', index: asked, other: report.specimen });
    } else if (report.type === 'compared') {
      this.answer = report;
      byId('fields').replaceChildren(...this.rows(report.differences));
    }
  }

  /** Gives what the stage should add to the picture. */
  update({ index, moment, isPlaying }: Playhead): Pick<Picture, 'differing' | 'other'> {
    const otherIndex = this.comparison.counterpart(index);
    if (otherIndex !== undefined) this.b.focus(otherIndex, false);
    if (otherIndex !== undefined && !isPlaying && this.asked !== index) {
      this.asked = index;
      this.b.ask({ type: 'sample', index: otherIndex });
    }
    const differences = this.answer?.index === index ? this.answer.differences : undefined;
    this.showVerdict();
    byId('field-table').hidden = !differences?.count;
    setText(byId('field-count'), this.describe(index, otherIndex !== undefined, isPlaying, differences));

    const { frames } = this.b.history;
    const frame = otherIndex === undefined ? undefined : frames.get(otherIndex);
    if (!moment || !frame) return { differing: new Set(differences?.bodies) };
    return {
      differing: new Set([...bodiesApart(moment.frame, frame), ...(differences?.bodies ?? [])]),
      other: { moment: { ...moment, frame, next: frames.get(frame.index + 1) }, meshes: this.b.meshes },
    };
  }

  private showVerdict(): void {
    const { first, firstInWorld, compared, isDone } = this.comparison;
    const { history } = this.a;
    let verdict = `Comparing… ${count(compared, 'tick agrees', 'ticks agree')} so far.`;
    if (first) verdict = `They first differ at tick ${history.tickAt(first.index)}. ${EXPLANATIONS[first.kind]}`;
    else if (isDone && compared === 0) verdict = 'They have no tick in common.';
    else if (isDone) verdict = `They agree on the ${count(compared, 'tick')} that they share.`;
    const [ours, theirs] = [history, this.b.history].map(({ outline }) => outline.revision);
    const engines = ours === theirs ? '' : ` A runs on simulation revision ${ours}, and B on ${theirs}.`;
    setText(byId('verdict'), verdict.trim() + engines);
    byId('first-difference').hidden = !first;
    byId('next-keyframe').hidden = this.keyframe === undefined || first?.kind === 'world';
    byId('first-in-world').hidden = firstInWorld === undefined || firstInWorld === first?.index;
  }

  private describe(index: number, isShared: boolean, isPlaying: boolean, differences?: Differences): string {
    const tick = this.a.history.tickAt(index);
    if (!isShared) return `B has no tick ${tick}.`;
    if (!differences) return isPlaying ? 'Pause to see the fields.' : `Reading tick ${tick}…`;
    const { fields, bodies, isRecorded } = differences;
    const when = isRecorded ? `Tick ${tick}, as recorded` : `Tick ${tick}`;
    if (differences.count === 0) return `${when}: no input, call or field of the world differs.`;
    const shown = fields.length < differences.count ? ` The first ${fields.length}:` : '';
    return `${when}: ${count(differences.count, 'field differs', 'fields differ')}, in ${count(bodies.length, 'body', 'bodies')}.${shown}`;
  }

  private rows({ fields }: Differences): HTMLElement[] {
    return fields.map(({ path, a, b }) => {
      const id = /^bodies\[(\d+)\]/.exec(path)?.[1];
      const label = path.slice(0, MAX_VALUE_LENGTH);
      const name = id ? button(label, () => this.links.select(Number(id)), 'link') : label;
      const cells = spell(a, b).map((text) => element('td', '', text.slice(0, MAX_VALUE_LENGTH)));
      return element('tr', '', element('th', '', name), ...cells);
    });
  }
}
