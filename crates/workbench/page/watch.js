// The page of `swarmboy.watch`, which shows a running training job.

import { learningPlot } from "./charts.js";
import { connect, on } from "./connection.js";
import { byId, counted } from "./dom.js";
import { episodesView } from "./episodes.js";

const showEpisodes = episodesView(byId("training"));

on("training", ({ game, steps, curve, episodes }) => {
  byId("title").textContent = game;
  document.title = `${game} – Swarmboy`;
  byId("steps").textContent = `${counted(steps, "step")} taken`;
  showEpisodes(episodes);
  byId("learning").hidden = curve.length < 2;
  if (curve.length >= 2)
    byId("curve").replaceChildren(learningPlot(curve.map(([taken, mean]) => [taken, mean ?? 0])));
});

connect("If the training job has ended, there is nothing more to see.");
