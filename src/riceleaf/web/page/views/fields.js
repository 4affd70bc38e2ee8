// Text fields, and the line under a control that says whether its change was saved.

import { field, h, put } from "../dom.js";
import { listVisits, onErase } from "../history/store.js";
import { say } from "../words.js";

/** The plot of the next check. It lasts from one photo to the next, but not until tomorrow. */
export const draft = { plot: "" };
onErase(() => (draft.plot = ""));

/** Reports each keystroke: a phone may be locked or closed before the field loses focus. */
export function textInput(attributes, report) {
  const oninput = ({ target }) => report(target.value.trim());
  // Autofill would remember what was typed after the history has been erased.
  const always = { type: "text", maxlength: 60, dir: "auto", autocomplete: "off", oninput };
  return h("input", { ...always, ...attributes });
}

export function plotField(value, report, label = say("plot")) {
  const known = h("datalist", { id: "plots" });
  const option = (plot) => h("option", { value: plot });
  listVisits().then(({ visits }) => put(known, plotsOf(visits).map(option)));
  return [field(label, textInput({ id: "plot", value, list: known.id }, report)), known];
}

export const plotsOf = (visits) => [...new Set(visits.map(({ plot }) => plot))].filter(Boolean);

/** The line, and a function that shows a catalogue key in it. */
export function statusLine() {
  const line = h("p", { role: "status" });
  function tell(key) {
    line.className = key === "saved" ? "small" : "warning notice";
    put(line, say(key));
  }
  return [line, tell];
}
