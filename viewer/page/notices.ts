// Warnings and errors. Each has a line of its own, until its source is gone or they are dismissed.
import { byId, element } from './dom.js';

const notices = new Map<unknown, readonly string[]>();

/** Replaces what `source` said before. */
export function notify(source: unknown, ...messages: string[]): void {
  if (messages.length > 0) notices.set(source, messages);
  else notices.delete(source);
  showNotices();
}

export function dismissNotices(): void {
  notices.clear();
  showNotices();
}

function showNotices(): void {
  byId('message').replaceChildren(...[...notices.values()].flat().map((message) => element('p', '', message)));
  byId('notice').hidden = notices.size === 0;
}
