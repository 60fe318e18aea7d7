// The page of `swarmboy play`: its views, its notices, and what it keeps through a reload.

import "./archive.js";
import "./file.js";
import "./jobs.js";
import "./memory.js";
import "./player.js";
import "./rules.js";
import "./search.js";
import "./sound.js";
import { connect, on } from "./connection.js";
import { all, byId, input } from "./dom.js";

const NOTICE_MILLISECONDS = 5000;

function showView() {
  const views = all("[data-view]");
  const current = views.find((view) => `#${view.dataset.view}` === location.hash) ?? views[0];
  for (const view of views) view.hidden = view !== current;
  for (const link of all("nav a"))
    link.ariaCurrent = link.getAttribute("href") === `#${current?.dataset.view}` ? "page" : null;
}
addEventListener("hashchange", showView);
showView();

// The server keeps everything but the text of these small fields.
for (const { id } of all("[data-keep]")) {
  input(id).value = sessionStorage.getItem(id) ?? "";
  addEventListener("pagehide", () => sessionStorage.setItem(id, input(id).value));
}

on("about", ({ title }) => {
  byId("title").textContent = title;
  document.title = `${title} – Swarmboy`;
});

const notice = byId("notice");
let timer = 0;
on("notice", ({ number, text, is_error }) => {
  const name = `${location.pathname} ${number}`;
  if (sessionStorage.getItem("notice") === name) return;
  sessionStorage.setItem("notice", name);
  notice.textContent = text;
  notice.className = is_error ? "error" : "";
  notice.hidden = false;
  clearTimeout(timer);
  if (!is_error) timer = setTimeout(() => (notice.hidden = true), NOTICE_MILLISECONDS);
});
// An error stays until the person does something else.
addEventListener("pointerdown", (event) => event.target !== notice && (notice.hidden = true));
addEventListener("keydown", (event) => ["Escape", "Enter"].includes(event.key) && (notice.hidden = true));

connect(
  "Your changes to the game file are kept, but for any field that has a mistake. The same command brings them back.",
);
