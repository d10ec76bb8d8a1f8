// Buttons, fields and clicks on the stage.
import type { Stage } from '../stage/stage.js';
import { byId, setText } from './dom.js';
import { unfold } from './panels.js';
import type { Show } from './show.js';

/** CSS pixels. A pointer that moves farther is dragging the camera. */
const CLICK_SLOP = 4;

type Action = (show: Show, event: Event) => void;

/** `current` gives the show that is on. */
export function bindControls(stage: Stage, current: () => Show | undefined): void {
  const { rig } = stage;
  const handler = (action: Action) => (event: Event) => {
    const show = current();
    if (!show) return;
    action(show, event);
    show.refresh();
  };
  const on = (id: string, type: string, action: Action): void => byId(id).addEventListener(type, handler(action));
  const numberIn = ({ target }: Event): number => Number((target as HTMLInputElement).value);

  on('play', 'click', ({ playhead }) => playhead.toggle());
  on('back', 'click', (show, event) => show.step(-1, (event as MouseEvent).shiftKey));
  on('forward', 'click', (show, event) => show.step(1, (event as MouseEvent).shiftKey));
  on('start', 'click', (show) => show.seek(0));
  on('slider', 'input', (show, event) => show.seek(numberIn(event)));
  on('speed', 'change', ({ playhead }, event) => Object.assign(playhead, { speed: numberIn(event) }));
  on('tick', 'focus', ({ playhead }) => playhead.pause());
  on('tick', 'change', (show) => enterTick(show, byId('tick')));
  on('body-id', 'change', (show) => enterBody(show, byId('body-id')));
  on('mismatch', 'click', (show) => show.seek(show.track.history.firstMismatch ?? 0));
  on('layers', 'change', () => {});
  on('deselect', 'click', (show) => show.select(undefined));
  on('follow', 'click', ({ selected }) => {
    if (selected !== undefined) rig.follow(rig.followed === selected ? undefined : selected);
  });
  on('reframe', 'click', () => {
    rig.follow('action');
    stage.frame();
  });
  window.addEventListener('resize', () => current()?.refresh());
  byId('help-button').onclick = () => byId<HTMLDialogElement>('help').showModal();

  let pressed: PointerEvent | undefined;
  on('stage', 'pointerdown', (_, event) => {
    pressed = event as PointerEvent;
  });
  on('stage', 'click', (show, event) => {
    const { offsetX, offsetY, detail } = event as MouseEvent;
    const isStill = pressed && Math.hypot(offsetX - pressed.offsetX, offsetY - pressed.offsetY) <= CLICK_SLOP;
    // The first of two clicks may have opened a panel, and so moved the picture.
    if (isStill && detail < 2) show.select(stage.pick(offsetX, offsetY));
  });
  on('stage', 'dblclick', ({ selected }) => rig.follow(selected));
}

/** The field then shows where the playhead is, even if it was emptied or names no tick of the timeline. */
function enterTick(show: Show, field: HTMLInputElement): void {
  const { playhead, track } = show;
  const tick = Math.floor(field.valueAsNumber);
  // The field's own step up must get over a gap that a restore left.
  if (tick === track.history.tickAt(playhead.index) + 1) show.step(1, false);
  else if (Number.isFinite(tick)) show.seek(track.history.indexOf(tick));
  field.value = field.defaultValue = String(track.history.tickAt(playhead.index));
}

function enterBody(show: Show, field: HTMLInputElement): void {
  show.select(Number.isInteger(field.valueAsNumber) ? field.valueAsNumber : undefined);
  // In a narrow window the body's panel would take the place of the field's, and the focus with it.
  if (document.activeElement === field) unfold('layers');
  field.value = field.defaultValue = String(show.selected ?? '');
}

/** Says what the camera follows. */
export function showFollowing({ rig: { followed } }: Stage, selected: number | undefined): void {
  const subject = followed === 'action' ? 'the action' : `body ${followed}`;
  setText(byId('following'), followed === undefined ? 'Free camera' : `Following ${subject}`);
  byId('follow').ariaPressed = String(followed === selected);
}
