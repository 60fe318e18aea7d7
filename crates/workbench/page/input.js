// The keyboard, gamepads and the pointer, as buttons that are held down.

import { send } from "./connection.js";
import { all, button, byId } from "./dom.js";

/** The Game Boy's buttons, in the order of their bits. */
const BUTTONS = ["right", "left", "up", "down", "a", "b", "select", "start"];
const KEYS = new Map(
  Object.entries({
    arrowright: "right",
    arrowleft: "left",
    arrowup: "up",
    arrowdown: "down",
    x: "a",
    z: "b",
    backspace: "select",
    enter: "start",
    f: "fast",
    r: "rewind",
  }),
);
/** The id of the control that each other key clicks. */
const SHORTCUTS = new Map(Object.entries({ p: "pause", n: "step", s: "sound" }));
/** The index of each button on a gamepad of the standard layout. */
const GAMEPAD = Object.entries({
  b: 0,
  a: 1,
  rewind: 4,
  fast: 5,
  select: 8,
  start: 9,
  up: 12,
  down: 13,
  left: 14,
  right: 15,
});

const keyboard = new Set(),
  pointer = new Set();
/** @type {Set<string>} */
let gamepad = new Set();
let lastSent = "";

function update() {
  const held = new Set([...keyboard, ...pointer, ...gamepad]);
  const buttons = BUTTONS.reduce((bits, name, bit) => bits | (Number(held.has(name)) << bit), 0);
  const speed = held.has("rewind") ? "rewind" : held.has("fast") ? "fast" : "normal";
  if (lastSent === buttons + speed) return;
  lastSent = buttons + speed;
  send({ do: "hold", buttons, speed });
  for (const control of all("[data-hold]")) control.classList.toggle("held", held.has(control.dataset.hold));
}

const isTyping = () => document.activeElement?.matches("input:not([type=range]), select, textarea") ?? false;

/**
 * Returns whether the control that has the focus needs a key for itself.
 * @param {string} key
 */
function isTaken(key) {
  const selector = key === "enter" ? "a, button, summary" : key.startsWith("arrow") ? "input, pre" : "dialog";
  return isTyping() || Boolean(document.activeElement?.matches(selector));
}

/** Gives the keys back to the game. */
export const focusGame = () => byId("screen-frame").focus({ preventScroll: true });

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (key === "escape") focusGame();
  if (event.ctrlKey || event.metaKey || event.altKey || isTaken(key)) return;
  const held = KEYS.get(key),
    shortcut = SHORTCUTS.get(key);
  if (held) keyboard.add(held);
  if (shortcut && !(event.repeat && shortcut !== "step")) button(shortcut).click();
  if (held || shortcut) event.preventDefault();
  update();
});
addEventListener("keyup", (event) => {
  keyboard.delete(KEYS.get(event.key.toLowerCase()));
  update();
});
addEventListener("blur", () => {
  keyboard.clear();
  update();
});

// After a click, Enter should be the Game Boy's Start again, and not a second click.
addEventListener("click", (event) => {
  if (event.detail > 0 && !isTyping() && getSelection()?.isCollapsed) focusGame();
});

for (const control of all("[data-hold]")) {
  /** @param {boolean} isDown */
  const hold = (isDown) => {
    pointer[isDown ? "add" : "delete"](control.dataset.hold);
    update();
  };
  control.onpointerdown = () => hold(true);
  control.onkeydown = (event) => hold([" ", "Enter"].includes(event.key));
  control.onpointerup = control.onpointerleave = control.onkeyup = control.onblur = () => hold(false);
}

function poll() {
  gamepad = new Set();
  const pads = navigator.getGamepads().filter((pad) => pad !== null);
  for (const {
    buttons,
    axes: [across = 0, down = 0],
  } of pads) {
    for (const [name, index] of GAMEPAD) if (buttons[index]?.pressed) gamepad.add(name);
    if (Math.abs(across) > 0.5) gamepad.add(across < 0 ? "left" : "right");
    if (Math.abs(down) > 0.5) gamepad.add(down < 0 ? "up" : "down");
  }
  update();
  const state = isTyping()
    ? "The keys are going to a field. Press Esc to give them to the game."
    : pads.length > 0
      ? "A gamepad is connected. Its shoulder buttons rewind and fast-forward."
      : "To play with a gamepad, press any of its buttons.";
  if (byId("keys-state").textContent !== state) byId("keys-state").textContent = state;
  requestAnimationFrame(poll);
}
poll();
