// Panels that fold. In a narrow window they are tabs, of which at most one is open.
import { byId } from './dom.js';

const PANELS = ['layers', 'inspector', 'actions', 'comparison'] as const;

type Panel = (typeof PANELS)[number];

/** As in style.css. */
const narrow = matchMedia('(width < 800px)');
/** Beside a comparison's column, what is left of the view has no room for another panel. */
const cramped = matchMedia('(width < 1200px)');

function handleOf(panel: Panel): HTMLElement {
  return byId(panel).querySelector('.handle') as HTMLElement;
}

function setOpen(panel: Panel, isOpen: boolean): void {
  handleOf(panel).ariaExpanded = String(isOpen);
}

export function unfold(panel: Panel): void {
  if (narrow.matches) for (const other of PANELS) setOpen(other, false);
  if (cramped.matches && panel === 'comparison') setOpen('layers', false);
  setOpen(panel, true);
}

/** A panel that the user has just asked for comes unfolded. */
export function showPanel(panel: Panel, isShown: boolean): void {
  if (isShown && byId(panel).hidden) unfold(panel);
  byId(panel).hidden = !isShown;
}

export function bindPanels(): void {
  for (const panel of PANELS) {
    const handle = handleOf(panel);
    handle.onclick = () => (handle.ariaExpanded === 'true' ? setOpen(panel, false) : unfold(panel));
  }
  narrow.onchange = () => {
    for (const panel of PANELS) setOpen(panel, !narrow.matches);
  };
  for (const panel of PANELS) setOpen(panel, !narrow.matches);
}
