// Making and finding elements. Text only ever becomes a text node, so it is never read as markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * Returns the page's element that has this id and this type.
 * @template {HTMLElement} Found
 * @param {string} id
 * @param {new () => Found} type
 * @returns {Found}
 */
export function find(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no ${type.name} called ${id}`);
  return element;
}

/** @type {(id: string) => HTMLElement} */
export const byId = (id) => find(id, HTMLElement);
/** @type {(id: string) => HTMLInputElement} */
export const input = (id) => find(id, HTMLInputElement);
/** @type {(id: string) => HTMLButtonElement} */
export const button = (id) => find(id, HTMLButtonElement);

/** @type {(selector: string) => HTMLElement[]} */
export const all = (selector) =>
  [...document.querySelectorAll(selector)].filter((each) => each instanceof HTMLElement);

/**
 * Calls `act` in place of submitting a form, with the button that was used.
 * @param {string} id
 * @param {(submitter: HTMLElement | null) => void} act
 */
export function onSubmit(id, act) {
  find(id, HTMLFormElement).onsubmit = (event) => {
    event.preventDefault();
    act(event.submitter);
  };
}

/**
 * Keeps one child of `parent` for each item. The child of an item whose key is already there stays, so that it keeps the focus and is not replaced in the middle of a click.
 * @template Item
 * @param {HTMLElement} parent
 * @param {(item: Item) => unknown} keyOf
 * @param {(item: Item) => [HTMLElement, ((item: Item) => void)?]} create Returns a child, and what updates it.
 * @returns {(items: Item[]) => void}
 */
export function list(parent, keyOf, create) {
  /** @type {Map<string, ReturnType<typeof create>>} */
  let rows = new Map();
  return (items) => {
    const old = rows;
    rows = new Map();
    for (const item of items) {
      const key = JSON.stringify(keyOf(item));
      const row = rows.get(key) ?? old.get(key) ?? create(item);
      rows.set(key, row);
      row[1]?.(item);
    }
    for (const [key, [child]] of old) if (!rows.has(key)) child.remove();
    [...rows.values()].forEach(([child], index) => {
      if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
    });
  };
}

/** @type {(value: number | null) => string} */
export const format = (value) =>
  value === null || !Number.isFinite(value)
    ? "–"
    : value.toLocaleString("en", { maximumFractionDigits: Math.abs(value) < 1 ? 4 : 2 });

/** @type {(count: number, noun: string, plural?: string) => string} */
export const counted = (count, noun, plural = `${noun}s`) =>
  `${format(count)} ${count === 1 ? noun : plural}`;

/** @type {(value: number, digits: number) => string} */
export const hex = (value, digits) => value.toString(16).toUpperCase().padStart(digits, "0");
