// The game's screen, and the controls that move through time.

import { on, send } from "./connection.js";
import { button, byId, find, format, input } from "./dom.js";

const timeline = input("timeline");
let isPaused = false;

on("screen", (picture) => (find("screen", HTMLImageElement).src = picture));

on("time", (time) => {
  isPaused = time.is_paused;
  byId("paused").hidden = !isPaused;
  byId("pause-label").textContent = isPaused ? "Play" : "Pause";
  byId("frame").textContent = `frame ${format(time.position)}`;
  button("go-back").disabled = !time.can_go_back;
  timeline.max = String(time.length);
  if (!timeline.matches(":active")) timeline.valueAsNumber = time.position;
});

timeline.oninput = () => send({ do: "seek", frame: timeline.valueAsNumber });
button("pause").onclick = () => {
  isPaused = !isPaused;
  send({ do: "pause", is_paused: isPaused });
};
button("step").onclick = () => send({ do: "step" });
