// The view in which a start is chosen, states are saved, and play becomes a recording.

/** @import { StateCard } from "./protocol" */
import { on, send } from "./connection.js";
import { button, byId, counted, find, input, list, make, onSubmit } from "./dom.js";
import { focusGame } from "./input.js";

/**
 * Returns a state's picture and caption as a button that loads it.
 * @param {StateCard} card
 * @param {"load_state" | "load_archived"} request
 */
export function loadButton({ name, caption, picture, error }, request) {
  const face = picture
    ? make("img", { src: picture, alt: "" })
    : make("span", { className: "error" }, error ?? "");
  const onclick = () => send({ do: request, name });
  return make(
    "button",
    { ariaLabel: `Load ${caption}`, title: name, disabled: !picture, onclick },
    face,
    make("span", {}, caption),
  );
}

/** @type {(card: StateCard) => [HTMLElement]} */
const savedState = (card) => {
  const onclick = () =>
    confirm(`Delete the state "${card.name}"?`) && send({ do: "delete_state", name: card.name });
  const remove = make("button", { className: "remove", ariaLabel: `Delete ${card.name}`, onclick }, "×");
  return [make("li", {}, loadButton(card, "load_state"), remove)];
};
on(
  "states",
  list(byId("states"), (card) => card, savedState),
);

on("file", ({ start: { states, frames } }) => {
  const origin = states === 0 ? "power-on" : states === 1 ? "a state" : `one of ${states} states`;
  byId("start-state").textContent =
    `They begin ${frames > 0 ? `${counted(frames, "frame")} after` : "at"} ${origin}.`;
});

on("export", ({ path, recorded_frames, script, frames }) => {
  byId("exported").hidden = false;
  byId("recording").replaceChildren(
    `A recording of ${counted(recorded_frames, "frame")} is in `,
    make("code", {}, path),
    ", for ",
    make("code", {}, "swarmboy replay"),
    ".",
  );
  byId("script-label").textContent = `The presses of the last ${counted(frames, "frame")}, as a script`;
  find("script", HTMLTextAreaElement).value = script;
});

onSubmit("state-form", () => {
  send({ do: "save_state", name: input("state-name").value });
  input("state-name").value = "";
  focusGame();
});
button("start-here").onclick = () => send({ do: "start_here" });
button("go-to-start").onclick = () => send({ do: "go_to_start" });
button("power-on").onclick = () => send({ do: "power_on" });
button("go-back").onclick = () => send({ do: "go_back" });
button("export").onclick = () => send({ do: "export" });
