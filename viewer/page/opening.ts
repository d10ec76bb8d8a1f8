// The ways to open something: the server's files, the address, the menus, a drop, and the browser's Back.
import type { SceneChoice } from '../protocol.js';
import type { Stage } from '../stage/stage.js';
import { button, byId, element, setText } from './dom.js';
import { notify } from './notices.js';
import { Show } from './show.js';
import { listScenes, type Subject, Track } from './track.js';

const DEFAULT_SEED = 'view';

/** An entry of the browser's history. The first subject is shown, and a second is compared with it. */
interface Visit {
  readonly subjects: readonly Subject[];
  /** Where to wait. Without it a scene or a replay plays, and two replays go to where they differ. */
  tick?: number;
}

function choiceIn({ subjects: [subject] }: Visit): SceneChoice | undefined {
  return subject && 'scene' in subject ? subject : undefined;
}

function addressOf(visit: Visit): string {
  const choice = choiceIn(visit);
  if (!choice) return location.pathname;
  const { scene, rocks, seed } = choice;
  const query = { scene, ...(rocks !== undefined && { rocks: `${rocks}` }), ...(seed !== DEFAULT_SEED && { seed }) };
  return `?${new URLSearchParams(query)}`;
}

async function readAddress(): Promise<Visit> {
  const query = new URLSearchParams(location.search);
  const [scene, seed] = [query.get('scene'), query.get('seed') ?? DEFAULT_SEED];
  const [rocks, tick] = ['rocks', 'tick'].map((name) => (query.get(name) ? Number(query.get(name)) : undefined));
  return { subjects: scene === null ? await fetchFiles() : [{ scene, rocks, seed }], tick };
}

/** Keeps what is on, and its address, until its successor has opened, so that a bad file or number costs nothing. */
export class Opener {
  show: Show | undefined;
  private readonly stage: Stage;
  private visit: Visit = { subjects: [] };
  /** By the state of their entries. An address cannot name a file that was dropped. */
  private readonly visits = new Map<unknown, Visit>();
  private pending: Track[] = [];
  private withRocks: string[] = [];

  constructor(stage: Stage) {
    this.stage = stage;
    this.bindFiles();
    window.onpopstate = () => this.openEntry().catch((error: Error) => notify(this, error.message));
  }

  async start(): Promise<void> {
    await Promise.all([this.bindScenes(), this.openEntry()]);
    this.showChoice();
  }

  /** Opens what the current entry of the history stands for. */
  private async openEntry(): Promise<void> {
    const { state } = history;
    const visit = this.visits.get(state) ?? (await readAddress());
    if (state !== history.state) return;
    const tracks = await this.load(visit.subjects);
    if (tracks === 'overtaken') return;
    if (tracks === 'refused') return this.enter(this.visit, 'replaceState');
    this.putOn(tracks, visit.tick);
    this.enter(visit, 'replaceState', location.href);
  }

  private async open(subjects: readonly Subject[]): Promise<void> {
    if (subjects.length > 2) return notify(this, 'Open one replay, or two to compare.');
    const tracks = await this.load(subjects);
    if (tracks === 'refused') this.showChoice();
    if (!Array.isArray(tracks)) return;
    this.putOn(tracks);
    this.enter({ subjects }, 'pushState');
  }

  private compareWith(other: Track | undefined): void {
    if (!this.show) return;
    this.keepPlace();
    this.show.compareWith(other);
    this.enter({ subjects: [this.show.track.subject, ...(other ? [other.subject] : [])] }, 'pushState');
  }

  private putOn([track, other]: readonly (Track | undefined)[], tick?: number): void {
    const speed = this.show?.playhead.speed ?? 1;
    this.keepPlace();
    this.show?.close();
    document.body.classList.toggle('empty', !track);
    setText(byId('title'), track?.name ?? 'cairn view');
    document.title = track ? `${track.name} – cairn view` : 'cairn view';
    this.show = track && new Show(this.stage, track);
    if (!this.show) return;
    const { show } = this;
    const waits = Number.isFinite(tick);
    show.compareWith(other, !waits);
    show.playhead.speed = speed;
    if (waits) show.seek(show.track.history.indexOf(Math.floor(tick as number)));
    else if (!other) show.playhead.toggle();
  }

  private keepPlace(): void {
    this.visit.tick = this.show?.track.history.tickAt(this.show.playhead.index);
  }

  private enter(visit: Visit, method: 'pushState' | 'replaceState', address = addressOf(visit)): void {
    // Entries outlive a reload, and their visits do not.
    const state = `${performance.timeOrigin} ${this.visits.size}`;
    this.visits.set(state, visit);
    this.visit = visit;
    history[method](state, '', address);
    this.showChoice();
  }

  private async load(subjects: readonly Subject[]): Promise<Track[] | 'refused' | 'overtaken'> {
    for (const track of this.pending) track.close();
    const tracks = subjects.map((subject) => new Track(subject));
    this.pending = tracks;
    notify(this);
    setText(byId('loading'), tracks.length > 0 ? `Opening ${tracks.map(({ name }) => name).join(' and ')}…` : '');
    const results = await Promise.allSettled(tracks.map(({ opened }) => opened));
    if (this.pending !== tracks) return 'overtaken';
    this.pending = [];
    setText(byId('loading'), '');
    const failures = results.flatMap((result) => (result.status === 'rejected' ? [result.reason.message] : []));
    if (failures.length === 0) return tracks;
    for (const track of tracks) track.close();
    notify(this, ...failures);
    return 'refused';
  }

  private showChoice(): void {
    const choice = choiceIn(this.visit);
    byId<HTMLSelectElement>('scenes').value = choice?.scene ?? '';
    byId<HTMLInputElement>('rocks').value = String(choice?.rocks ?? '');
    byId('rocks-label').hidden = !this.withRocks.includes(choice?.scene ?? '');
    byId('compare').hidden = choice !== undefined;
  }

  private async bindScenes(): Promise<void> {
    const [menu, rocksInput] = [byId<HTMLSelectElement>('scenes'), byId<HTMLInputElement>('rocks')];
    const run = (scene: string, rocks?: number): Promise<void> =>
      this.open([{ scene, rocks, seed: choiceIn(this.visit)?.seed ?? DEFAULT_SEED }]);
    menu.onchange = () => run(menu.value);
    rocksInput.onchange = () => run(menu.value, rocksInput.value === '' ? undefined : Number(rocksInput.value));
    const scenes = await listScenes();
    this.withRocks = scenes.filter(({ hasRocks }) => hasRocks).map(({ name }) => name);
    menu.append(...scenes.map(({ name }) => element('option', '', name)));
    byId('scene-buttons').append(...scenes.map(({ name }) => button(name, () => run(name))));
  }

  private bindFiles(): void {
    const pick = (id: string, use: (files: File[]) => void): void => {
      const input = byId<HTMLInputElement>(`${id}-files`);
      byId(id).onclick = () => input.click();
      input.onchange = () => {
        const files = [...(input.files ?? [])];
        // So that the same file can be chosen again.
        input.value = '';
        if (files.length > 0) use(files);
      };
    };
    pick('open', (files) => this.open(files));
    pick('compare', async (files) => {
      const tracks = await this.load(files);
      if (Array.isArray(tracks)) this.compareWith(tracks[0]);
    });
    byId('stop-comparing').onclick = () => this.compareWith(undefined);
    byId('choose').onclick = () => byId('open').click();
    window.ondragover = (event) => {
      event.preventDefault();
      document.body.classList.add('dragging');
    };
    window.ondragleave = () => document.body.classList.remove('dragging');
    window.ondrop = (event) => {
      event.preventDefault();
      document.body.classList.remove('dragging');
      if (event.dataTransfer?.files.length) this.open([...event.dataTransfer.files]);
    };
  }
}

/** The files that `cairn view` was given. */
async function fetchFiles(): Promise<File[]> {
  const names: string[] = await (await fetch('files')).json();
  return Promise.all(
    names.map(async (name, index) => {
      const response = await fetch(`files/${index}`);
      if (!response.ok) throw new Error(await response.text());
      return new File([await response.arrayBuffer()], name);
    }),
  );
}
