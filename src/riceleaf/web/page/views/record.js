// What the user adds to a check: the plot's name, and what the leaf really had.

import { button, download, field, go, h, put, section } from "../dom.js";
import { fileName } from "../history/export.js";
import { changeVisit, deleteVisit, isSaved, listVisits } from "../history/store.js";
import { capital, nameOf, say } from "../words.js";

/** `leaf` and `photo` are missing where the view is of several photos. */
export function record(visit, leaf, photo) {
  const status = h("p", { class: "small", role: "status" });
  async function save(change) {
    await changeVisit(visit.id, change);
    put(status, say(isSaved(visit) ? "saved" : "not_saved"));
  }
  const confirmAs = (label) =>
    save(({ leaves }) => (leaves.find(({ id }) => id === leaf.id).confirmed = label));
  async function remove() {
    if (!confirm(say("delete_question"))) return;
    await deleteVisit(visit).finally(() => go("#/history"));
  }
  return section(
    say("record_title"),
    plotField(visit.plot, (plot) => save((stored) => (stored.plot = plot))),
    photo && confirmFields(leaf.confirmed, visit.model, confirmAs),
    status,
    h(
      "div",
      { class: "buttons" },
      photo && button(say("save_photo"), () => download(photo, fileName(leaf))),
      button(say("delete"), remove, "danger"),
    ),
  );
}

/** Reports each keystroke: a phone may be locked or closed before the field loses focus. */
function textInput(attributes, report) {
  const oninput = ({ target }) => report(target.value.trim());
  return h("input", { type: "text", maxlength: 60, dir: "auto", oninput, ...attributes });
}

export function plotField(value, report) {
  const known = h("datalist", { id: "plots" });
  listVisits().then(({ visits }) =>
    put(
      known,
      plotsOf(visits).map((plot) => h("option", { value: plot })),
    ),
  );
  return [field(say("plot"), textInput({ id: "plot", value, list: known.id }, report)), known];
}

export const plotsOf = (visits) => [...new Set(visits.map(({ plot }) => plot))].filter(Boolean);

function confirmFields(confirmed, model, report) {
  const custom = Boolean(confirmed) && !model.labels.includes(confirmed);
  const name = textInput({ id: "confirm-name", value: custom ? confirmed : "" }, report);
  const nameField = Object.assign(field(say("confirm_name"), name), { hidden: !custom });
  const other = h("option", { value: "", selected: custom }, say("confirm_other"));
  const choice = h(
    "select",
    {
      id: "confirm",
      onchange() {
        nameField.hidden = !other.selected;
        report(other.selected ? name.value.trim() : choice.value);
      },
    },
    h("option", { value: "" }, say("confirm_none")),
    model.labels.map((label) =>
      h("option", { value: label, selected: label === confirmed }, capital(nameOf(label, model))),
    ),
    other,
  );
  return [field(say("confirm"), choice), nameField];
}
