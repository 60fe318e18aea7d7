// The views of the work that runs on a swarm: random players, and a scan.

/** @import { Candidate, Episodes } from "./protocol" */
import { on, send } from "./connection.js";
import { button, byId, find, make } from "./dom.js";
import { episodesView } from "./episodes.js";
import { describeType } from "./type-picker.js";
import { selectButton } from "./variables.js";

const ROLES = Object.entries({
  score: "Score",
  lives: "Lives",
  game_over: "Game over",
  position: "Position",
  level: "Level",
});
/** How many candidates of each role are shown at first. */
const FIRST = 2;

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
    return "Every player has the same return, so an agent would have nothing to learn from. Check that there is a reward, and that the actions can earn it.";
  return terminated === 0
    ? "No episode ended by the rule for game over. If the screens show a lost game, check that rule."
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
    const [first, others] = [rows.slice(0, FIRST), rows.slice(FIRST)].map((some) =>
      make("ul", { className: "readings" }, ...some),
    );
    const more = make(
      "details",
      { hidden: rows.length <= FIRST },
      make("summary", {}, "More candidates"),
      others ?? "",
    );
    return [
      make("h3", {}, title),
      first?.firstChild ? first : make("p", { className: "muted" }, "No candidate."),
      more,
    ];
  });
  byId("candidates").replaceChildren(...(result ? sections : []));
});
