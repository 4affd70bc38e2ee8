// Every check made on this device, with the ways to export and erase them.

import { button, columns, download, field, go, h, refresh, section } from "../dom.js";
import { asFolders, asTable, confirmedLeaves } from "../history/export.js";
import { eraseAll, listVisits } from "../history/store.js";
import { number, say, when } from "../words.js";
import { plotsOf } from "./record.js";
import { confirmations, headline, row } from "./verdict.js";
import { diagnosisOf } from "./visit.js";

const FIRST_ROWS = 10; // then the exports are still within reach
let chosenPlot = "";

export async function historyView() {
  const { visits, complete } = await listVisits();
  const plots = plotsOf(visits);
  if (!plots.includes(chosenPlot)) chosenPlot = "";
  const shown = visits.filter(({ plot }) => !chosenPlot || plot === chosenPlot);
  return h(
    "div",
    { class: "stack" },
    h("h1", {}, say("history_title")),
    !complete && h("p", { class: "warning notice" }, say("history_unavailable")),
    visits.length
      ? columns([plots.length && filter(plots), rows(shown)], [exports(shown), eraser()])
      : [
          h("p", {}, say("history_empty")),
          h(
            "div",
            { class: "buttons" },
            h("a", { class: "button primary", href: "#/" }, say("first_check")),
          ),
        ],
  );
}

function rows(visits) {
  const list = h("ul", { class: "rows" }, visits.slice(0, FIRST_ROWS).map(visitRow));
  const more = button(say("show_older"), () => {
    list.append(...visits.slice(FIRST_ROWS).map(visitRow));
    list.children[FIRST_ROWS].querySelector("a").focus();
    more.remove();
  });
  return [list, visits.length > FIRST_ROWS && more];
}

function visitRow(visit) {
  const { id, leaves, model, plot, time } = visit;
  const diagnosis = diagnosisOf(visit);
  const count = leaves.length > 1 && say("title_several", { count: number(leaves.length) });
  return row(
    `#/visit/${id}`,
    leaves.find((leaf) => leaf.thumbnail)?.thumbnail,
    diagnosis ? headline(diagnosis, model) : { tone: "refused", title: count },
    [confirmations(leaves, model), diagnosis && count, plot, when(time)],
  );
}

function filter(plots) {
  function onchange({ target }) {
    chosenPlot = target.value;
    refresh();
  }
  const option = (value) =>
    h("option", { value, selected: value === chosenPlot }, value || say("all_plots"));
  return field(say("filter"), h("select", { id: "filter", onchange }, ["", ...plots].map(option)));
}

function exports(visits) {
  const count = confirmedLeaves(visits).length;
  const table = () => download(asTable(visits), "riceleaf-history.csv");
  const onclick = async () => download(await asFolders(visits), "riceleaf-photos.zip");
  return section(
    say("export_title"),
    button(say("export_csv"), table),
    h("button", { disabled: !count, onclick }, say("export_zip", { count: number(count) })),
    h("p", { class: "small" }, say("export_hint")),
  );
}

function eraser() {
  const erase = () => confirm(say("erase_question")) && eraseAll().finally(() => go("#/history"));
  return button(say("erase"), erase, "danger");
}
