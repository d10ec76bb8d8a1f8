// The ways to open something: the server's files, the address, the menus, and a drop.
import type { SceneChoice } from '../protocol.js';
import type { Stage } from '../stage/stage.js';
import { button, byId, element, setText } from './dom.js';
import { notify, Show } from './show.js';
import { listScenes, Track } from './track.js';

const DEFAULT_SEED = 'view';

/** Keeps what is on until its successor has opened, so that a bad file costs nothing. */
export class Opener {
  show: Show | undefined;
  private readonly stage: Stage;
  private pending: Track[] = [];
  private withRocks: string[] = [];

  constructor(stage: Stage) {
    this.stage = stage;
    this.bindFiles();
  }

  /** Opens what the address or the server names. */
  async start(): Promise<void> {
    const query = new URLSearchParams(location.search);
    const menus = this.bindScenes();
    const scene = query.get('scene');
    const rocks = query.has('rocks') ? Number(query.get('rocks')) : undefined;
    const subjects = scene === null ? await fetchFiles() : [{ scene, rocks, seed: query.get('seed') ?? DEFAULT_SEED }];
    await Promise.all([menus, this.open(subjects, query.has('tick') ? Number(query.get('tick')) : undefined)]);
    this.showChoice(subjects[0]);
  }

  /** The first is shown, and a second is compared with it. It plays, unless it is given a tick to wait at. */
  private async open(subjects: readonly (File | SceneChoice)[], tick?: number): Promise<void> {
    if (subjects.length > 2) return notify('Open one replay, or two to compare.');
    const [track, other] = await this.load(subjects);
    if (!track) return;
    const speed = this.show?.playhead.speed ?? 1;
    this.show?.close();
    const show = new Show(this.stage, track);
    this.show = show;
    show.compareWith(other);
    show.playhead.speed = speed;
    if (Number.isFinite(tick)) show.seek(track.history.indexOf(Math.floor(tick as number)));
    else if (!other) show.playhead.toggle();
    document.body.classList.remove('empty');
    this.showChoice(subjects[0]);
  }

  /** Gives none if one fails, or if something else is opened meanwhile. */
  private async load(subjects: readonly (File | SceneChoice)[]): Promise<Track[]> {
    for (const track of this.pending) track.close();
    const tracks = subjects.map((subject) => new Track(subject));
    this.pending = tracks;
    notify('');
    setText(byId('loading'), tracks.length > 0 ? `Opening ${tracks.map(({ name }) => name).join(' and ')}…` : '');
    const failure = await Promise.all(tracks.map(({ opened }) => opened)).then(
      () => undefined,
      (error: Error) => error,
    );
    if (this.pending !== tracks) return [];
    this.pending = [];
    setText(byId('loading'), '');
    if (!failure) return tracks;
    for (const track of tracks) track.close();
    notify(failure.message);
    return [];
  }

  private showChoice(subject: File | SceneChoice | undefined): void {
    const choice = subject && 'scene' in subject ? subject : undefined;
    byId<HTMLSelectElement>('scenes').value = choice?.scene ?? '';
    byId<HTMLInputElement>('rocks').value = String(choice?.rocks ?? '');
    byId('rocks-label').hidden = !this.withRocks.includes(choice?.scene ?? '');
    byId('compare').hidden = choice !== undefined;
    if (!choice && new URLSearchParams(location.search).has('scene')) history.replaceState(null, '', location.pathname);
  }

  private async bindScenes(): Promise<void> {
    const [menu, rocksInput] = [byId<HTMLSelectElement>('scenes'), byId<HTMLInputElement>('rocks')];
    const run = (scene: string, rocks?: number): void => {
      const seed = new URLSearchParams(location.search).get('seed') ?? DEFAULT_SEED;
      const query = {
        scene,
        ...(rocks !== undefined && { rocks: `${rocks}` }),
        ...(seed !== DEFAULT_SEED && { seed }),
      };
      history.replaceState(null, '', `?${new URLSearchParams(query)}`);
      this.open([{ scene, rocks, seed }]);
    };
    menu.onchange = () => run(menu.value);
    rocksInput.onchange = () => {
      run(menu.value, rocksInput.value === '' ? undefined : Number(rocksInput.value));
      rocksInput.blur();
    };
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
      const [other] = await this.load(files);
      if (other) this.show?.compareWith(other);
    });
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
