// The photos on screen: which is current, which are selected, and what each shows of its label.
// They and their suggestions stay as they are until the next grid, so none changes under a finger.

import { SKIPPED, inWords, query } from "./api.js";
import * as closer from "./closer.js";
import { h, put } from "./dom.js";

const list = document.querySelector("#grid");

export let tiles = [];
export let current = null;
let outlines = false;
let anchor = null; // where a range of selected photos starts
let views = new Map();
const selected = new Set();

/** A closer look sets the selection aside, so that a class goes to the photo that is in sight. */
export const hasSelection = () => selected.size > 0 && !closer.isOpen();
/** The photos that a key or a class button acts on. */
export const targets = () =>
  tiles.filter((t) => t.has_file && (hasSelection() ? selected.has(t) : t === current));
export const isOpen = (tile) => tile.has_file && tile.label === null && !tile.saving;

export function show(shown, first = shown.find(isOpen) ?? shown[0]) {
  tiles = shown;
  selected.clear();
  views = new Map(tiles.map((tile, place) => [tile, view(tile, place)]));
  put(
    list,
    [...views.values()].map(({ item }) => item),
  );
  moveTo(first ?? null);
}

export function setOutlines(shown) {
  outlines = shown;
  draw();
}

function view(tile, place) {
  const picture = h("img", { alt: tile.name, loading: "lazy" });
  const missing = h("span", { class: "missing", hidden: tile.has_file }, `No picture of ${tile.name}`);
  picture.addEventListener("error", () => ([picture.hidden, missing.hidden] = [true, false]));
  const facts = h("span", { class: "facts" });
  const pick = h("button", { class: "pick", title: tile.name }, tile.has_file && picture, missing, facts);
  pick.addEventListener("click", (event) => toggle(tile, event.shiftKey));
  const accept = h("button", { class: "accept", tabindex: -1 });
  accept.addEventListener("click", () =>
    list.dispatchEvent(new CustomEvent("accept", { detail: tile })),
  );
  const closerLook = `Look closer at ${tile.name}`;
  const zoom = h("button", { class: "zoom", tabindex: -1, "aria-label": closerLook });
  zoom.addEventListener("click", () => lookCloser(tile));
  const state = h("p", { class: "state" });
  for (const caption of [accept, state]) caption.id = `${caption.className}-${place}`;
  const copies = tile.copies > 0 && h("span", { class: "copies" }, `${tile.copies + 1} alike`);
  return { item: h("li", {}, pick, tile.has_file && zoom, copies, accept, state), picture, facts, pick, accept, state };
}

export function draw() {
  for (const [tile, { item, picture, facts, pick, accept, state }] of views) {
    const open = isOpen(tile) && Boolean(tile.suggestion);
    // The words are in the address, so that a new answer gets its new outline.
    const source = `photos/${tile.id}${outlines && tile.tone ? query("", { outline: true, of: tile.words }) : ""}`;
    if (tile.has_file && picture.getAttribute("src") !== source) picture.src = source;
    facts.textContent = tile.facts;
    item.className = `${tile.tone ?? ""} ${tile === current ? "current" : ""}`;
    const given = tile.label === null ? "open" : tile.label ? "saved" : "skipped";
    item.dataset.state = tile.saving ? "saving" : given;
    pick.tabIndex = tile === current ? 0 : -1;
    pick.setAttribute("aria-pressed", selected.has(tile));
    pick.setAttribute("aria-describedby", (open ? accept : state).id);
    [accept.hidden, state.hidden] = [!open, open];
    accept.textContent = state.textContent = tile.words;
    if (tile.saving) state.textContent = "Saving…";
    else if (tile.label === SKIPPED) state.textContent = "Skipped";
    else if (tile.label) state.textContent = `✓ ${inWords(tile.label)}`;
  }
  closer.follow(
    current,
    views.get(current)?.item.querySelector(":is(.accept, .state):not([hidden])").textContent,
  );
  list.dispatchEvent(new Event("drawn"));
}

function moveTo(tile, scroll = true) {
  current = tile;
  draw();
  if (!tile) return;
  if (closer.isOpen()) return closer.focus();
  views.get(tile).pick.focus({ preventScroll: true });
  if (scroll) views.get(tile).item.scrollIntoView({ block: "nearest" });
}

export function move(right, down) {
  const columns = getComputedStyle(list).gridTemplateColumns.split(" ").length;
  moveTo(tiles[tiles.indexOf(current) + right + down * columns] ?? current);
}

/** After `last` got its label, go to the next photo that has none. */
export function advance(last, scroll) {
  selected.clear();
  if (!tiles.some(isOpen)) closer.close();
  const at = tiles.indexOf(last);
  moveTo([...tiles.slice(at), ...tiles].find(isOpen) ?? last, scroll);
}

export function toggle(tile = current, range = false) {
  if (!tile) return;
  if (range && tiles.includes(anchor)) {
    const [from, to] = [anchor, tile].map((end) => tiles.indexOf(end)).sort((a, b) => a - b);
    for (const each of tiles.slice(from, to + 1)) selected.add(each);
  } else if (!selected.delete(tile)) selected.add(tile);
  anchor = tile;
  moveTo(tile);
}

/** All that have no label yet or, if every photo has one, all. */
export function selectAll() {
  for (const tile of tiles.some(isOpen) ? tiles.filter(isOpen) : tiles) selected.add(tile);
  draw();
}

export function selectNone() {
  selected.clear();
  moveTo(current, false);
}

/** The frame moves to this photo, and no selection without it can take the next class. */
export function lookCloser(tile = current) {
  if (!tile?.has_file) return;
  if (!selected.has(tile)) selected.clear();
  closer.open(() => moveTo(current));
  moveTo(tile);
}
