// Text from files reaches the page only through these, and so stays text.

export function byId<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export function button(label: string, onClick: () => void, className = ''): HTMLButtonElement {
  return Object.assign(element('button', className, label), { type: 'button', onclick: onClick });
}

/** Leaves text that is already right alone, so that it can be selected. */
export function setText(target: HTMLElement, text: string): void {
  if (target.textContent !== text) target.textContent = text;
}

/** Leaves what is being typed alone, unless the value that the field stands for has changed. */
export function showInField(field: HTMLInputElement, value: string): void {
  if (document.activeElement !== field || field.defaultValue !== value) field.value = value;
  field.defaultValue = value;
}

export function count(number: number, noun: string, nouns = `${noun}s`): string {
  return `${number.toLocaleString('en')} ${number === 1 ? noun : nouns}`;
}
