// Small pieces that several views use.

import { h, put } from "./dom.js";

export const $ = (selector) => document.querySelector(selector);

/** Fills an element only when `state` changes, so that polling takes no focus or selection away. */
export function draw(target, state, content) {
  const [element, text] = [typeof target === "string" ? $(target) : target, JSON.stringify(state)];
  if (element.drawn !== text) put(element, content());
  element.drawn = text;
}

export const notice = (tone, ...lines) =>
  h(
    "div",
    { class: `notice ${tone}` },
    lines.flat().map((line) => line && h("p", {}, line)),
  );

/** With no total, it only shows that work goes on. */
export const bar = (label, done, total) =>
  h("progress", { "aria-label": label, max: total || null, value: total ? done : null });

export const folded = (title, ...body) => h("details", {}, h("summary", {}, title), body);

/** `options` holds pairs of a value and its words. */
export function menu(name, options, chosen = "") {
  const items = options.map(([value, words]) =>
    h("option", { value, selected: String(value) === String(chosen ?? "") }, words),
  );
  return h("select", { name }, items);
}

export const labelled = (words, control) =>
  h("label", { class: "field" }, h("span", {}, words), control);

export function table(caption, headings, rows) {
  const line = (tag, cells) =>
    h(
      "tr",
      {},
      cells.map((cell) => h(cell ? tag : "td", {}, cell)),
    );
  return h(
    "div",
    { class: "scrolls", tabindex: 0, role: "group", "aria-label": caption },
    h(
      "table",
      {},
      h("caption", {}, caption),
      h("thead", {}, line("th", headings)),
      h(
        "tbody",
        {},
        rows.map((cells) => line("td", cells)),
      ),
    ),
  );
}
