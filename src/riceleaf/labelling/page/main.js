// What each key and button does. A photo shows a label only once the server has it on disk.

import { SKIPPED, addClass, getStatus, getTiles, inWords, photos, saveLabels } from "./api.js";
import * as closer from "./closer.js";
import * as grid from "./grid.js";
import * as panel from "./panel.js";

const $ = (selector) => document.querySelector(selector);
const POLL_MS = 1000;
const DOUBLE_TAP = { milliseconds: 500, pixels: 40 };

const history = []; // for each change: the grid that it was made in, and the labels before and after
let view = {};
let status = null;
let queue = Promise.resolve();
let loading = false;
let loadedAt = null; // the progress at the last fetch of photos
let failed = ""; // what the last step could not do
let trouble = ""; // a lasting cause, which is shown only while it lasts
let refreshes = 0;
let nextPoll = null;
let lastTap = null; // that gave a label

/** Run after all earlier steps, so that fast typing is saved in the order of the keys. */
function inTurn(failure, step) {
  queue = queue.then(step).catch(async ({ message }) => {
    await refresh();
    showProblem(message === trouble ? failure : `${failure} ${message}`);
  });
}

function showProblem(failure) {
  const text = `${(failed = failure)} ${trouble}`.trim();
  if ($("#problem").textContent !== text) $("#problem").textContent = text;
}

const progress = () => `${status?.waiting} ${status?.finished}`;

/** Shows what the server holds now, which another tab or a spreadsheet may have changed. */
async function refresh() {
  const turn = ++refreshes;
  clearTimeout(nextPoll);
  const latest = await getStatus().catch((error) => error);
  if (turn !== refreshes) return;
  nextPoll = setTimeout(() => document.hidden || refresh(), POLL_MS);
  trouble = (latest instanceof Error ? latest.message : latest.failure) ?? "";
  showProblem(failed);
  if (latest instanceof Error) return;
  panel.showStatus((status = latest));
  for (const tile of grid.tiles) if (!tile.saving) tile.label = status.labels[tile.id] ?? null;
  if (!grid.tiles.length && !loading && loadedAt !== progress()) load(view);
  grid.draw();
}

function show(shown, tiles, first) {
  panel.chooseView((view = shown));
  grid.show(tiles, first);
}

function load(wanted) {
  [loading, loadedAt] = [true, progress()];
  grid.show([]); // keys that are pressed meanwhile must not change the photos that are leaving
  inTurn("No photos came.", async () => {
    const stayInMenu = document.activeElement === $("#view");
    show(wanted, await getTiles(wanted).finally(() => (loading = false)));
    if (stayInMenu) $("#view").focus();
    scrollTo(0, 0);
    refresh();
  });
}

/** `labels` maps each tile to its new label. */
async function save(labels) {
  const byId = (value) => Object.fromEntries([...labels.keys()].map((t) => [t.id, value(t)]));
  const saved = await saveLabels(
    byId((tile) => labels.get(tile)),
    byId((tile) => tile.label),
  );
  for (const tile of labels.keys()) tile.label = saved[tile.id];
  showProblem("");
  refresh();
}

/** Give each tile the label that `choose` returns for it. */
function give(tiles, choose, scroll = true) {
  if (!tiles.length) return;
  const shown = { view, tiles: grid.tiles };
  for (const tile of tiles) tile.saving = (tile.saving ?? 0) + 1;
  grid.advance(tiles.at(-1), scroll);
  $("#saved").textContent = "Saving…";
  inTurn("Not saved.", async () => {
    try {
      const before = new Map(tiles.map((tile) => [tile, tile.label]));
      await save(new Map(tiles.map((tile) => [tile, choose(tile)])));
      history.push({ ...shown, before, after: new Map(tiles.map((tile) => [tile, tile.label])) });
      const names = new Set(tiles.map((tile) => inWords(tile.label) || "skipped"));
      $("#saved").textContent = `Saved ${photos(tiles.length)}: ${[...names].join(", ")}.`;
    } catch (error) {
      $("#saved").textContent = "";
      throw error;
    } finally {
      for (const tile of tiles) tile.saving -= 1;
      grid.draw();
    }
  });
}

const giveClass = (name) => give(grid.targets(), () => name);
const accept = (tiles, scroll) =>
  give(tiles.filter(grid.isOpen), (tile) => tile.suggestion, scroll);

function undo() {
  inTurn("Not undone.", async () => {
    const last = history.at(-1);
    if (!last) return;
    // A label that was changed elsewhere since then is the newer one, and stays.
    const { labels } = await getStatus();
    for (const tile of last.tiles) tile.label = labels[tile.id] ?? null;
    const own = new Map([...last.before].filter(([tile]) => tile.label === last.after.get(tile)));
    if (own.size) await save(own);
    history.pop();
    show(last.view, last.tiles, [...last.before.keys()][0]);
    const kept = last.before.size - own.size;
    $("#saved").textContent = [
      own.size && `Undone for ${photos(own.size)}.`,
      kept && `Not undone for ${photos(kept)}, changed since in another tab or in the sheet.`,
    ]
      .filter(Boolean)
      .join(" ");
  });
}

function drawControls() {
  const count = grid.targets().length;
  document.body.classList.toggle("selecting", grid.hasSelection());
  $("#target").textContent = grid.hasSelection()
    ? `Class of the ${count} selected`
    : `Class of ${closer.isOpen() ? "this" : "the outlined"} photo`;
  $("#skip").disabled = !count;
  $("#undo").disabled = !history.length;
  $("#next").classList.toggle("primary", grid.tiles.length > 0 && !grid.tiles.some(grid.isOpen));
  $("#empty").hidden = grid.tiles.length > 0;
  $("#empty").textContent = whyEmpty();
}

function whyEmpty() {
  if (loading) return "Fetching photos…";
  if (!status?.finished) return "Reading photos…";
  if (view.label !== undefined) return "There are no such photos.";
  if (status.waiting) return "Press Next for more photos.";
  if (status.unreadable === status.photos) return "None of the photos can be read.";
  return `Every photo is labelled or skipped. The labels are in ${status.table}.`;
}

const KEYS = {
  arrowleft: () => grid.move(-1, 0),
  arrowright: () => grid.move(1, 0),
  arrowup: () => grid.move(0, -1),
  arrowdown: () => grid.move(0, 1),
  " ": (event) => grid.toggle(undefined, event.shiftKey),
  escape: () => (closer.isOpen() ? closer.close() : grid.selectNone()),
  enter: () => (grid.tiles.some(grid.isOpen) ? accept(grid.targets()) : KEYS.n()),
  a: () => accept(grid.targets()),
  c: () => (grid.hasSelection() || closer.isOpen() || grid.toggle(), $("#name").focus()),
  n: () => loading || load({}),
  s: () => giveClass(SKIPPED),
  u: undo,
  z: () => (closer.isOpen() ? closer.close() : grid.lookCloser()),
  "+": () => closer.zoomBy(2),
  "=": () => closer.zoomBy(2),
  "-": () => closer.zoomBy(1 / 2),
};
const WITH_CONTROL = { a: grid.selectAll, z: undo };

function actionOf(event) {
  // Digits, and the letters of other scripts, go by their place on the keyboard.
  const byPlace = event.code.startsWith("Digit") || !/^[ -~]+$/.test(event.key);
  const key = (byPlace ? event.code.replace(/^(Digit|Numpad|Key)/, "") : event.key).toLowerCase();
  if (event.ctrlKey || event.metaKey) return WITH_CONTROL[key];
  if (["enter", " "].includes(key) && !event.target.matches(".pick, #lens, body")) return;
  if (closer.isZoomed() && key.startsWith("arrow")) return; // the browser scrolls the photo
  const name = panel.classOfKey(key);
  return name ? () => giveClass(name) : KEYS[key];
}

addEventListener("keydown", (event) => {
  if (event.target.matches("#name") && event.key === "Escape") {
    event.preventDefault();
    return grid.selectNone();
  }
  if (event.altKey || event.target.matches("#name, select")) return;
  const action = actionOf(event);
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not label a row of photos unseen.
  if (!event.repeat || event.key.startsWith("Arrow")) action(event);
});
// The second tap of a double tap must not label the next photo, or hit what has moved under it.
addEventListener(
  "click",
  (event) => {
    if (!event.detail) return; // a key pressed the button
    const isSecond =
      lastTap &&
      event.timeStamp - lastTap.timeStamp < DOUBLE_TAP.milliseconds &&
      Math.hypot(event.clientX - lastTap.clientX, event.clientY - lastTap.clientY) <
        DOUBLE_TAP.pixels;
    if (isSecond) {
      event.preventDefault();
      event.stopPropagation();
    } else if (event.target.closest("#classes button, #skip, .accept")) lastTap = event;
  },
  { capture: true },
);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
addEventListener("beforeunload", (event) => {
  if (grid.tiles.some((tile) => tile.saving)) event.preventDefault();
});

$("#grid").addEventListener("drawn", drawControls);
$("#grid").addEventListener("accept", ({ detail }) => accept([detail], false));
addEventListener("give", ({ detail }) => giveClass(detail));
addEventListener("find", ({ detail }) => load({ like: detail }));
$("#skip").addEventListener("click", KEYS.s);
$("#undo").addEventListener("click", undo);
$("#next").addEventListener("click", KEYS.n);
$("#view").addEventListener("change", () => load(panel.chosenView()));
$("#write").addEventListener("click", () => queue.then(() => panel.write(refresh)));
$("#naming").addEventListener("submit", (event) => {
  event.preventDefault();
  const typed = $("#name").value;
  $("#name").value = "";
  if (grid.hasSelection() || closer.isOpen()) return giveClass(typed);
  inTurn("Not added.", async () => {
    await addClass(typed);
    await refresh();
    showProblem("");
    grid.move(0, 0);
  });
});

refresh();
