import type { Report } from '../protocol.js';
import type { Stage } from '../stage/stage.js';
import { ActionList } from './action-list.js';
import { ComparePanel } from './compare-panel.js';
import { byId, showInField } from './dom.js';
import { inspect, type Links } from './inspector.js';
import { showPanel } from './panels.js';
import { Playhead } from './playhead.js';
import { showStatus } from './status.js';
import { Timeline } from './timeline.js';
import type { Track } from './track.js';

const isOn = (id: string): boolean => byId<HTMLInputElement>(id).checked;

/** One replay or scene on the stage, perhaps with a second to compare it with. */
export class Show implements Links {
  readonly track: Track;
  readonly playhead: Playhead;
  selected: number | undefined;
  compare: ComparePanel | undefined;
  private readonly stage: Stage;
  private readonly timeline = new Timeline();
  private readonly actions: ActionList;
  private isStale = true;
  /** What the stage last drew, which a worker's report may or may not change. */
  private drawn: unknown[] = [];

  constructor(stage: Stage, track: Track) {
    this.stage = stage;
    this.track = track;
    this.playhead = new Playhead(track.history);
    this.actions = new ActionList(track.history, this);
    this.listenTo(track);
  }

  /** With `jumps`, it goes to the first difference once that is found. */
  compareWith(other: Track | undefined, jumps = true): void {
    this.compare?.close();
    let isWaiting = jumps;
    const onVerdict = (first: number | undefined): void => {
      if (isWaiting && first !== undefined) this.seek(first);
      isWaiting &&= first === undefined;
      this.isStale = true;
    };
    this.compare = other && new ComparePanel(this.track, other, this, onVerdict);
    if (other) this.listenTo(other);
    showPanel('comparison', other !== undefined);
    this.refresh();
  }

  close(): void {
    this.compareWith(undefined);
    this.select(undefined);
    this.timeline.close();
    this.track.close();
    this.stage.clear();
  }

  seek(index: number): void {
    this.playhead.pause();
    this.playhead.seek(index);
    this.refresh();
  }

  /** By a tick, or by a second. */
  step(sign: number, isLong: boolean): void {
    this.playhead.step(sign * (isLong ? this.track.history.outline.tickRate : 1));
    this.refresh();
  }

  select(body: number | undefined): void {
    this.selected = body;
    showPanel('inspector', body !== undefined);
    this.refresh();
  }

  /** Selects the body with the next higher or lower id. A camera that follows the selected body goes along. */
  selectNext(sign: number): void {
    const { selected, stage } = this;
    const ids = (this.playhead.moment?.frame.layout.bodies ?? []).map(({ id }) => id).sort((a, b) => sign * (a - b));
    const next = ids.find((id) => selected !== undefined && sign * (id - selected) > 0) ?? ids.at(0);
    if (next === undefined) return;
    if (selected !== undefined && stage.rig.followed === selected) stage.rig.follow(next);
    this.select(next);
  }

  /** Call this after anything that the user does. */
  refresh(): void {
    this.isStale = true;
    this.drawn = [];
  }

  /** Call this once for each picture. */
  update(seconds: number): void {
    const { playhead, track, compare, selected } = this;
    const { history } = track;
    if (!this.isStale && !playhead.isPlaying) return;
    this.isStale = false;
    playhead.needsContacts = isOn('contacts');
    playhead.advance(seconds);
    track.focus(playhead.index, playhead.needsContacts);

    showStatus(history, playhead);
    this.actions.update(playhead.index);
    this.timeline.update(history, playhead.index, [history.firstMismatch, compare?.first]);
    showInField(byId('body-id'), String(selected ?? ''));
    const { differing, other } = compare?.update(playhead) ?? { differing: new Set<number>() };
    const { moment } = playhead;
    if (!moment) return;
    const drawn = [playhead.index, moment.frame, moment.alpha, other?.moment.frame, differing.size];
    if (drawn.every((part, at) => part === this.drawn[at])) return;
    this.drawn = drawn;
    if (selected !== undefined) inspect(history, moment.frame, selected, this);
    this.stage.show({
      moment,
      meshes: track.meshes,
      selected,
      differing,
      other,
      byGroup: isOn('groups'),
      clearWalls: isOn('walls'),
      contacts: playhead.needsContacts,
      joints: isOn('joints'),
      centers: isOn('centers'),
    });
    byId('stage').dataset.tick = String(history.tickAt(playhead.index));
  }

  private listenTo(track: Track): void {
    track.warn();
    track.onReport = (report: Report): void => {
      if (report.type === 'failed') track.warn();
      this.compare?.take(report);
      this.isStale = true;
    };
  }
}
