import type { Report } from '../protocol.js';
import type { Stage } from '../stage/stage.js';
import { ActionList } from './action-list.js';
import { ComparePanel } from './compare-panel.js';
import { byId, setText } from './dom.js';
import { inspect, type Links } from './inspector.js';
import { Playhead } from './playhead.js';
import { showStatus } from './status.js';
import { Timeline } from './timeline.js';
import type { Track } from './track.js';

const isOn = (id: string): boolean => byId<HTMLInputElement>(id).checked;

export function notify(message: string): void {
  setText(byId('message'), message);
  byId('notice').hidden = message === '';
}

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
    stage.clear();
    setText(byId('title'), track.name);
    document.title = `${track.name} – cairn view`;
  }

  compareWith(other: Track | undefined): void {
    this.compare?.b.close();
    this.compare = other && new ComparePanel(this.track, other, this);
    if (other) this.listenTo(other);
    this.refresh();
  }

  close(): void {
    this.compareWith(undefined);
    this.timeline.close();
    this.track.close();
  }

  seek(index: number): void {
    this.playhead.pause();
    this.playhead.seek(index);
    this.refresh();
  }

  select(body: number | undefined): void {
    this.selected = body;
    this.refresh();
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
    compare?.search();
    this.isStale = false;
    playhead.needsContacts = isOn('contacts');
    playhead.advance(seconds);
    track.focus(playhead.index, playhead.needsContacts);

    showStatus(history, playhead);
    this.actions.update(playhead.index);
    this.timeline.update(history, playhead.index, [history.firstMismatch, compare?.comparison.first?.index]);
    byId('comparison').hidden = !compare;
    byId('inspector').hidden = selected === undefined;
    const { differing, other } = compare?.update(playhead) ?? { differing: new Set<number>() };
    const { moment } = playhead;
    if (!moment) return;
    const drawn = [moment.frame, moment.alpha, other?.moment.frame, differing.size];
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
    const warn = (text: string | undefined): void => {
      if (text) notify(`${track.name}: ${text}`);
    };
    warn(track.failure ?? track.history.outline.warning);
    track.onReport = (report: Report): void => {
      if (report.type === 'failed') warn(report.message);
      this.compare?.take(report);
      this.isStale = true;
    };
  }
}
