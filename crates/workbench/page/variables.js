// The side panel: the named variables, and the selected one with all that can be done to it.

/** @import { Reading, Sample, Variable, Variables } from "./protocol" */
import { sparkline } from "./charts.js";
import { on, send } from "./connection.js";
import { all, byId, counted, hex, input, list, make, onSubmit } from "./dom.js";
import { focusGame } from "./input.js";
import { describeType, typePicker } from "./type-picker.js";

const address = input("selected-address");
const select = () => address.value && send({ do: "select", variable: picker.read(address.value) });
const picker = typePicker(byId("selected-type"), true, () => {
  keepLowestByte(picker.read(address.value));
  select();
});
/** @type {Variable | undefined} */
let selected;

/**
 * Moves the address of a number whose high byte is the first, so that a change of its size adds or drops
 * high bytes.
 * @param {Variable} resized
 */
function keepLowestByte({ order, bytes = 1 }) {
  if (order !== "big" || selected?.order !== "big" || selected.address !== address.value) return;
  const first = parseInt(address.value.slice(-4), 16) + (selected.bytes ?? 1) - bytes;
  address.value = address.value.slice(0, -4) + hex(first & 0xffff, 4);
}

/**
 * Returns a button that selects a variable, and proposes a name for it.
 * @param {Variable} variable
 * @param {string} name
 * @param {...(Node | string)} children
 */
export function selectButton(variable, name, ...children) {
  const onclick = () => {
    input("variable-name").value = name;
    send({ do: "select", variable });
  };
  return make(
    "button",
    { onclick, title: `Select ${variable.address} (${describeType(variable)})` },
    ...children,
  );
}

/** @type {(named: Variables["named"]) => void} */
const showNamed = list(
  byId("named"),
  ({ name, reading }) => [name, reading.variable],
  ({ name, reading }) => {
    const value = make("span", { className: "number" });
    const row = selectButton(
      reading.variable,
      name,
      make("span", { className: "grow" }, name),
      value,
      make("span", { className: "plot" }),
    );
    const forget = make(
      "button",
      { className: "remove", ariaLabel: `Remove ${name}`, onclick: () => send({ do: "forget", name }) },
      "×",
    );
    return [make("li", {}, row, forget), (now) => (value.textContent = now.reading.value)];
  },
);

/** @type {(frozen: Reading[]) => void} */
const showFrozen = list(
  byId("frozen"),
  (reading) => reading,
  ({ variable, value }) => [
    make(
      "li",
      { className: "row" },
      make("span", { className: "grow frozen" }, `${variable.address} is frozen at ${value}`),
      make(
        "button",
        { ariaLabel: `Unfreeze ${variable.address}`, onclick: () => send({ do: "unfreeze", variable }) },
        "Unfreeze",
      ),
    ),
  ],
);

/** @type {Sample[]} */
let history = [];

function plot() {
  [...all("#named .plot"), byId("selected-plot")].forEach((place, index) => {
    place.replaceChildren(sparkline(history.map((sample) => sample.values[index] ?? 0)));
  });
}

on("history", (samples) => {
  history = samples;
  plot();
});

on("variables", (variables) => {
  showNamed(variables.named);
  showFrozen(variables.frozen);
  plot();
  byId("no-variables").hidden = variables.named.length > 0;
  byId("selected").hidden = variables.selected === null;
  if (variables.selected === null) return;

  const { variable, value, label } = variables.selected;
  if (selected?.address !== variable.address) address.value = variable.address;
  selected = variable;
  picker.show(variable);
  byId("selected-value").textContent = value;
  byId("selected-label").textContent = label;
  const writers = variables.writers.map((writer) =>
    make(
      "li",
      { className: "row" },
      make("code", {}, writer.address),
      make("span", { className: "grow" }, writer.label ?? ""),
      make("span", { className: "muted" }, counted(writer.count, "write")),
    ),
  );
  byId("writers").replaceChildren(...writers);
  if (writers.length === 0)
    byId("writers").append(make("li", { className: "muted" }, "Nothing has written it lately."));
});

onSubmit("select-form", select);
onSubmit("name-form", () => {
  send({ do: "name", name: input("variable-name").value });
  focusGame();
});
onSubmit("write-form", (submitter) => {
  send({ do: "write", value: input("new-value").value, freezes: submitter?.id === "freeze" });
  focusGame();
});
