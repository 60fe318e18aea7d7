// The fields of the game file, with their mistakes, and the plot of the reward.

/** @import { Field, FieldState, GameFile, Sample } from "./protocol" */
import { rewardPlot } from "./charts.js";
import { on, send } from "./connection.js";
import { byId, format, input, list, make, onSubmit } from "./dom.js";

/** The place, the label and an example of the field of each key. */
const KEYS = new Map(
  Object.entries({
    terminated: ["ends", "The game is over when", "such as lives == 0"],
    truncated: ["ends", "Cut it short when", "never"],
    max_episode_steps: ["ends", "Most steps", "no limit"],
    actions: ["actions", "Actions", "down, left, right, up, a, b, start"],
    frames_per_step: ["actions", "Frames per step", "24"],
    hold: ["actions", "Frames held", "8, or half the step"],
    wait_while: ["actions", "Wait while", "never"],
  }),
);

/**
 * Returns a labelled field that sends each keystroke, and what shows the server's answer in it.
 * @param {Field} field
 * @param {string} label
 * @param {string} placeholder
 * @returns {[HTMLElement, (state: FieldState) => void]}
 */
function makeField(field, label, placeholder) {
  const error = make("span", { className: "error", role: "status", id: crypto.randomUUID() });
  const box = make("input", { placeholder, maxLength: 4096, spellcheck: false, autocomplete: "off" });
  box.setAttribute("aria-describedby", error.id);
  // While a person types, the server's answers are a few keystrokes behind.
  let isAhead = false;
  box.onblur = () => (isAhead = false);
  box.oninput = () => {
    isAhead = true;
    send({ do: "edit", field, text: box.value });
  };
  /** @param {FieldState} state */
  const update = (state) => {
    if (!isAhead) box.value = state.text;
    box.ariaInvalid = String(state.error !== null);
    error.textContent = state.error;
  };
  return [
    make("div", { className: "field" }, make("label", {}, make("span", {}, label), box), error),
    update,
  ];
}

const keyFields = new Map(
  [...KEYS].map(([key, [place = "", label = "", example = ""]]) => {
    const [element, update] = makeField({ key }, label, example);
    byId(place).append(element);
    return [key, update];
  }),
);

/** @type {(terms: FieldState[]) => void} */
const showTerms = list(
  byId("terms"),
  (term) => term.name,
  ({ name }) =>
    makeField({ term: name }, name === "reward" ? "Reward" : `Reward: ${name}`, "such as gain(score)"),
);
/** The terms that have a field, in order. One that is emptied leaves the file, but keeps its field. */
const termNames = new Set();
/** @type {GameFile | undefined} */
let file;
/** @type {Sample[]} */
let history = [];

function showFile() {
  if (!file) return;
  const { keys, terms } = file;
  for (const state of keys) keyFields.get(state.name)?.(state);
  for (const { name } of terms) termNames.add(name);
  if (termNames.size === 0) termNames.add("reward");
  showTerms(
    [...termNames].map((name) => terms.find((term) => term.name === name) ?? { name, text: "", error: null }),
  );
}

function plot() {
  const names = file?.plotted_terms ?? [];
  const totals = names.map((_, index) =>
    history.reduce((sum, sample) => sum + (sample.terms[index] ?? 0), 0),
  );
  const parts =
    names.length > 1
      ? ` (${names.map((name, index) => `${name} ${format(totals[index] ?? 0)}`).join(", ")})`
      : "";
  byId("reward-plot").replaceChildren(rewardPlot(history));
  byId("reward-summary").textContent =
    `Your last minute of play earns ${format(totals.reduce((sum, total) => sum + total, 0))} by these rules${parts}. Bars are rewards, the line is the return, and red marks where an episode would end.`;
}

on("file", (latest) => {
  file = latest;
  showFile();
  plot();
});
on("history", (samples) => {
  history = samples;
  plot();
});

onSubmit("term-form", () => {
  termNames.add(input("term-name").value.trim() || "reward");
  input("term-name").value = "";
  showFile();
  byId("terms").lastElementChild?.querySelector("input")?.focus();
});
