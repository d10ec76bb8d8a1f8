// The panel of what the players did last, up to the playhead.
import { button, byId, element } from './dom.js';
import type { History } from './history.js';
import type { Links } from './inspector.js';

const SHOWN = 6;

export class ActionList {
  private readonly history: History;
  private readonly links: Links;
  /** How many actions lie at or before the playhead. */
  private count = 0;
  private shownCount: number | undefined;

  constructor(history: History, links: Links) {
    this.history = history;
    this.links = links;
  }

  update(playhead: number): void {
    const { history, links } = this;
    const { actions = [] } = history.outline;
    while (this.count > 0 && actions[this.count - 1].index > playhead) this.count--;
    while (this.count < actions.length && actions[this.count].index <= playhead) this.count++;
    const { count } = this;
    if (count === this.shownCount) return;
    this.shownCount = count;
    byId('actions').hidden = actions.length === 0;
    const rows = actions.slice(Math.max(0, count - SHOWN), count).flatMap(({ index, text }) => [
      element(
        'dt',
        '',
        button(`tick ${history.tickAt(index)}`, () => links.seek(index), 'link'),
      ),
      element('dd', '', element('bdi', '', text)),
    ]);
    const list = byId('action-list');
    const hadFocus = list.contains(document.activeElement);
    list.replaceChildren(...rows);
    if (hadFocus) rows.at(-2)?.querySelector('button')?.focus();
    const next = actions.at(count);
    Object.assign(byId('next-action'), { hidden: !next, onclick: () => next && links.seek(next.index) });
  }
}
