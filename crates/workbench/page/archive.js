// The view of the states that `swarmboy explore` has stored.

/** @import { StateCard } from "./protocol" */
import { on, send } from "./connection.js";
import { button, byId, counted, list, make } from "./dom.js";
import { loadButton } from "./states.js";

/** @type {(cards: StateCard[]) => void} */
const showCards = list(
  byId("archived"),
  (card) => card,
  (card) => [make("li", {}, loadButton(card, "load_archived"))],
);

on("archive", (archive) => {
  byId("archive-pager").hidden = archive === null;
  if (archive === null) {
    byId("archive-summary").replaceChildren(
      "No archive is open. Search the game with ",
      make("code", {}, "swarmboy explore"),
      ", and then add ",
      make("code", {}, "--archive artifacts"),
      " to ",
      make("code", {}, "swarmboy play"),
      ".",
    );
    return;
  }
  const { folder, count, page, pages, cards } = archive;
  const advice = count > 0 ? ` Choose one to take it over. This is page ${page + 1} of ${pages}.` : "";
  byId("archive-summary").replaceChildren(
    make("code", {}, folder),
    ` has ${counted(count, "state")} of this game.${advice}`,
  );
  for (const [id, to] of Object.entries({ earlier: page - 1, later: page + 1, refresh: page })) {
    button(`archive-${id}`).disabled = to < 0 || to >= pages;
    button(`archive-${id}`).onclick = () => send({ do: "browse_archive", page: to });
  }
  showCards(cards);
});
