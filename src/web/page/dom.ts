// Making elements. Text only ever becomes a text node, so no name or policy can be markup.

export type Child = Node | string | false | undefined;

export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  fill(element, ...children);
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

export function byId<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

export function button(
  label: string,
  onclick: () => unknown,
  className = "",
  ariaLabel: string | null = null,
): HTMLButtonElement {
  return make("button", { type: "button", className, ariaLabel, onclick }, label);
}

/** Without the characters that could make one name look like another. */
export function visible(name: string): string {
  return name.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, "\ufffd");
}

export function nameOf(name: string): HTMLElement {
  return make("bdi", { className: "name" }, visible(name));
}

export function note(...children: Child[]): HTMLElement {
  return make("p", { className: "note" }, ...children);
}

/** One field and its button, which Enter presses too. */
export function question(
  label: string,
  type: string,
  action: string,
  answer: (value: string) => unknown,
): HTMLElement {
  const input = make("input", { type, autocomplete: "off", spellcheck: false });
  input.onkeydown = (event) =>
    event.key === "Enter" && !event.isComposing ? answer(input.value) : undefined;
  return make(
    "div",
    { className: "question" },
    make("label", {}, label, input),
    button(action, () => answer(input.value), "primary"),
  );
}

/** Removes it, without dropping the keyboard's focus to the top of the page. */
export function removeKeepingFocus(element: HTMLElement): void {
  const section = element.closest("section");
  element.remove();
  section?.querySelector<HTMLElement>("h2")?.focus();
}

export function sizeInWords(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 4);
  const amount = (bytes / 1000 ** power).toLocaleString("en", { maximumSignificantDigits: 3 });
  return `${amount} ${[bytes === 1 ? "byte" : "bytes", "kB", "MB", "GB", "TB"][power]}`;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
