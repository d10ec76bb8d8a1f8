// Buttons, keys and clicks on the stage.
import type { Stage } from '../stage/stage.js';
import { byId, setText } from './dom.js';
import { notify, type Show } from './show.js';

/** CSS pixels. A pointer that moves farther is dragging the camera. */
const CLICK_SLOP = 4;

type Action = (show: Show, event: Event) => void;

/** `current` gives the show that is on. */
export function bindControls(stage: Stage, current: () => Show | undefined): void {
  const { rig } = stage;
  const speeds = byId<HTMLSelectElement>('speed');
  const handler = (action: Action) => (event: Event) => {
    const show = current();
    if (!show) return;
    action(show, event);
    show.refresh();
  };
  const on = (id: string, type: string, action: Action): void => byId(id).addEventListener(type, handler(action));
  const numberIn = ({ target }: Event): number => Number((target as HTMLInputElement).value);
  const press = (id: string) => () => byId(id).click();
  const step =
    (sign: number): Action =>
    ({ playhead, track }, event) =>
      playhead.step(sign * ((event as KeyboardEvent).shiftKey ? track.history.outline.tickRate : 1));
  const changeSpeed =
    (by: number): Action =>
    ({ playhead }) => {
      const at = [...speeds.options].findIndex(({ value }) => Number(value) === playhead.speed);
      playhead.speed = Number(speeds.options[at + by]?.value ?? playhead.speed);
    };

  on('play', 'click', ({ playhead }) => playhead.toggle());
  on('back', 'click', step(-1));
  on('forward', 'click', step(1));
  on('start', 'click', (show) => show.seek(0));
  on('slider', 'input', (show, event) => show.seek(numberIn(event)));
  on('speed', 'change', ({ playhead }, event) => Object.assign(playhead, { speed: numberIn(event) }));
  on('tick', 'focus', ({ playhead }) => playhead.pause());
  on('tick', 'change', (show, event) => {
    show.seek(show.track.history.indexOf(Math.floor(numberIn(event))));
    byId('tick').blur();
  });
  on('mismatch', 'click', (show) => show.seek(show.track.history.firstMismatch ?? 0));
  on('layers', 'change', () => {});
  on('deselect', 'click', (show) => show.select(undefined));
  on('stop-comparing', 'click', (show) => show.compareWith(undefined));
  on('follow', 'click', ({ selected }) => rig.follow(rig.followed === selected ? undefined : selected));
  on('reframe', 'click', () => {
    rig.follow('action');
    stage.frame();
  });
  window.addEventListener('resize', () => current()?.refresh());
  byId('dismiss').onclick = () => notify('');
  byId('help-button').onclick = () => byId<HTMLDialogElement>('help').showModal();

  const keys: Record<string, Action | undefined> = {
    ' ': press('play'),
    arrowleft: step(-1),
    arrowright: step(1),
    arrowup: changeSpeed(1),
    arrowdown: changeSpeed(-1),
    home: press('start'),
    end: (show) => show.seek(show.track.history.isLive ? show.track.history.marks.length - 1 : Number.MAX_VALUE),
    g: press('groups'),
    c: press('contacts'),
    j: press('joints'),
    m: press('centers'),
    w: press('walls'),
    f: press('follow'),
    r: press('reframe'),
    d: (show) => (show.compare ? show.compare.jump() : show.track.history.firstMismatch && byId('mismatch').click()),
    escape: press('deselect'),
    '?': press('help-button'),
  };
  window.addEventListener('keydown', (event) => {
    const action = keys[event.key.toLowerCase()];
    const target = event.target as Element;
    const isTaken = target.matches('select, input[type=number], dialog, dialog *');
    const isPressing = event.key === ' ' && target.matches('button, input[type=checkbox]');
    if (!action || isTaken || isPressing || event.ctrlKey || event.metaKey || event.altKey || !current()) return;
    event.preventDefault();
    handler(action)(event);
  });
  // A control that was used with the pointer gives the keys back.
  window.addEventListener('click', ({ detail, pointerType }) => {
    const focused = document.activeElement as HTMLElement;
    if ((detail > 0 || pointerType) && focused.matches('button, input[type=checkbox]')) focused.blur();
  });
  for (const select of document.querySelectorAll('select')) select.addEventListener('change', () => select.blur());

  let pressed: PointerEvent | undefined;
  on('stage', 'pointerdown', (_, event) => {
    pressed = event as PointerEvent;
  });
  on('stage', 'pointerup', (show, event) => {
    const { offsetX, offsetY, button } = event as PointerEvent;
    const isClick = pressed && Math.hypot(offsetX - pressed.offsetX, offsetY - pressed.offsetY) <= CLICK_SLOP;
    if (isClick && button === 0) show.select(stage.pick(offsetX, offsetY));
  });
  on('stage', 'dblclick', ({ selected }) => rig.follow(selected));
}

/** Says what the camera follows. */
export function showFollowing({ rig: { followed } }: Stage, selected: number | undefined): void {
  const subject = followed === 'action' ? 'the action' : `body ${followed}`;
  setText(byId('following'), followed === undefined ? 'Free camera' : `Following ${subject}`);
  byId('follow').ariaPressed = String(followed === selected);
}
