// The views of the work that runs on a swarm: random players, and a scan.

/** @import { Candidate, Episodes } from "./protocol" */
import { on, send } from "./connection.js";
import { button, byId, find, make } from "./dom.js";
import { episodesView } from "./episodes.js";
import { describeType } from "./type-picker.js";
import { selectButton } from "./variables.js";

const ROLES = Object.entries({
  score: "Score",
  position: "Position",
  lives: "Lives",
  game_over: "Game over",
  level: "Level",
});

for (const job of /** @type {const} */ (["trial", "scan"])) {
  const run = button(`${job}-run`),
    bar = find(`${job}-progress`, HTMLProgressElement);
  const label = run.textContent;
  run.onclick = () => send({ do: job, runs: Boolean(bar.hidden) });
  on(job, ({ progress, error }) => {
    bar.hidden = progress === null;
    bar.value = progress ?? 0;
    run.textContent = progress === null ? label : "Stop";
    byId(`${job}-error`).textContent = error;
  });
}

/**
 * Returns what a finished trial says about the rules, if anything looks wrong.
 * @param {Episodes} episodes
 */
function advice({ histogram, terminated, mean_steps }) {
  if (mean_steps !== null && mean_steps <= 2)
    return "The episodes end at once. Check the start, and when the game is over.";
  if (histogram?.counts.length === 1)
    return "Every player has the same return, so an agent would have nothing to learn from. Check the reward and the actions.";
  return terminated === 0
    ? "No episode came to the game's own end. If the screens show one, say when the game is over."
    : "";
}

const showEpisodes = episodesView(byId("trial"));
on("trial", ({ progress, result }) => {
  byId("trial").hidden = result === null;
  byId("trial-advice").textContent =
    progress === null && result && result.episodes >= result.envs ? advice(result) : "";
  if (result) showEpisodes(result);
});

/** @param {Candidate} candidate */
function candidateRow({ name, variable, weight, evidence }) {
  const meter = make("meter", { value: weight, ariaLabel: "How well it fits" });
  const heading = [
    make("strong", {}, name),
    make("code", {}, variable.address),
    make("span", { className: "grow" }, describeType(variable)),
    meter,
  ];
  return make(
    "li",
    {},
    selectButton(variable, name, ...heading, make("span", { className: "muted evidence" }, evidence)),
  );
}

on("scan", ({ result }) => {
  const sections = ROLES.flatMap(([role, title]) => {
    const rows = (result ?? []).filter((candidate) => candidate.role === role).map(candidateRow);
    return [
      make("h3", {}, title),
      rows.length > 0
        ? make("ul", { className: "readings" }, ...rows)
        : make("p", { className: "muted" }, "No candidate."),
    ];
  });
  byId("candidates").replaceChildren(...(result ? sections : []));
});
