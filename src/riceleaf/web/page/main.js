// Shows the view that the address names, and takes photos that are dropped or pasted.

import { check } from "./check.js";
import { put } from "./dom.js";
import { entryView, guideView } from "./views/guide.js";
import { historyView } from "./views/history.js";
import { homeView, typedPlot } from "./views/home.js";
import { missingView } from "./views/missing.js";
import { visitView } from "./views/visit.js";
import { own, say } from "./words.js";

const VIEWS = {
  "": homeView,
  visit: visitView,
  history: historyView,
  guide: (key) => (key ? entryView(key) : guideView()),
};
const main = document.querySelector("main");
let latest;

/** Resolves to whether it drew: a slow view gives way to one asked for later. */
async function draw() {
  const [name = "", ...parts] = location.hash.split("/").slice(1);
  const mine = (latest = Promise.resolve((own(VIEWS, name) ?? missingView)(...parts)));
  const view = await mine;
  if (mine !== latest) return false;
  put(main, view);
  document.title = `${main.querySelector("h1").textContent} · ${say("app_name")}`;
  for (const link of document.querySelectorAll("nav a")) {
    link.setAttribute("aria-current", link.hash === `#/${name}` ? "page" : "false");
  }
  return true;
}

addEventListener("hashchange", async () => {
  if (!(await draw())) return;
  scrollTo(0, 0);
  // A screen reader then starts with the verdict.
  Object.assign(main.querySelector("h1"), { tabIndex: -1 }).focus({ preventScroll: true });
});

addEventListener("refresh", async () => {
  const { id } = document.activeElement;
  if (await draw()) document.getElementById(id)?.focus();
});

function take(event, files) {
  document.body.classList.remove("dropping");
  if (!files.length) return;
  event.preventDefault();
  check([...files], { plot: typedPlot() });
}

addEventListener("paste", (event) => take(event, event.clipboardData.files));
addEventListener("drop", (event) => take(event, event.dataTransfer.files));
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});

draw();
