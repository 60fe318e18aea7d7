// Saving the game file, and the view of its text.

import { on, send } from "./connection.js";
import { button, byId, make } from "./dom.js";

/** @param {string} path */
const python = (path) => `import swarmboy

env = swarmboy.make_vec(${JSON.stringify(path)}, num_envs=64)
observations, info = env.reset(seed=0)
actions = env.action_space.sample()
observations, rewards, terminated, truncated, info = env.step(actions)
`;

let hasChanges = false;

on("file", ({ path, is_saved, has_changes, text, warnings }) => {
  hasChanges = has_changes;
  byId("file-state").textContent = has_changes ? "Unsaved changes" : is_saved ? "Saved" : "Not saved yet";
  byId("file-state").className = has_changes ? "unsaved" : "muted";
  button("discard").disabled = !has_changes;
  byId("file-path").textContent = path;
  byId("file-text").textContent = text;
  byId("python").textContent = python(path);
  byId("warnings").replaceChildren(...warnings.map((warning) => make("li", {}, warning)));
});

button("save-file").onclick = () => send({ do: "save" });
button("discard").onclick = () =>
  hasChanges && confirm("Discard all changes since the game file was last saved?") && send({ do: "discard" });
button("copy-python").onclick = () => navigator.clipboard.writeText(byId("python").textContent ?? "");
addEventListener("keydown", (event) => {
  if (event.key === "s" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    send({ do: "save" });
  }
});
