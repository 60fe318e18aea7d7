// The view in which the addresses are narrowed down by hand.

/** @import { Reading, Search } from "./protocol" */
import { on, send } from "./connection.js";
import { all, button, byId, counted, input, list, make, onSubmit } from "./dom.js";
import { focusGame } from "./input.js";
import { describeType, typePicker } from "./type-picker.js";
import { selectButton } from "./variables.js";

const picker = typePicker(byId("search-type"), false, () =>
  send({ do: "search_for", form: picker.read("C000") }),
);

/** @type {(matches: Reading[]) => void} */
const showMatches = list(
  byId("matches"),
  (match) => match.variable,
  ({ variable, label }) => {
    const value = make("span", { className: "number" });
    const place = variable.address + (variable.bit === undefined ? "" : ` bit ${variable.bit}`);
    const row = selectButton(
      variable,
      "",
      make("code", {}, place),
      make("span", { className: "muted grow" }, label ?? ""),
      value,
    );
    return [make("li", {}, row), (match) => (value.textContent = match.value)];
  },
);

/** @type {(forms: Search["other_forms"]) => void} */
const showOtherForms = list(
  byId("other-forms"),
  (other) => other,
  ({ form, count }) => [
    make(
      "button",
      { onclick: () => send({ do: "search_for", form }) },
      `${describeType(form)} (${counted(count, "match", "matches")})`,
    ),
  ],
);

on("search", ({ form, clues, count, shown, other_forms }) => {
  const hasBegun = clues.length > 0;
  picker.show(form);
  for (const control of [...all("[data-clue]"), byId("undo-clue"), byId("new-search")]) {
    control.toggleAttribute("disabled", hasBegun === (control.id === "first-look"));
  }
  const more = count > shown.length ? `, of which the first ${shown.length} are shown` : "";
  byId("match-count").textContent = !hasBegun
    ? "Give a first clue."
    : other_forms.length > 0
      ? "Nothing of this type fits, but these do:"
      : `${counted(count, "match", "matches")}${more}`;
  byId("clues").textContent = hasBegun ? `Clues: ${clues.join(", ")}` : "";
  showOtherForms(other_forms);
  showMatches(hasBegun ? shown : []);
});

onSubmit("value-form", () => {
  send({ do: "add_value", value: input("search-value").value });
  focusGame();
});
for (const control of all("[data-clue]"))
  control.onclick = () => send({ do: "add_clue", clue: control.dataset.clue ?? "" });
button("undo-clue").onclick = () => send({ do: "undo_clue" });
button("new-search").onclick = () => send({ do: "new_search" });
