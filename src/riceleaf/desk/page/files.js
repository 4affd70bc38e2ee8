// The view of files: what was dropped, how each was read, and the choices that correct that.

import { call, counted, number, photos, query } from "./api.js";
import { button, h, list, put } from "./dom.js";
import { sending } from "./dropping.js";
import { $, bar, draw, folded, labelled, menu, notice, table } from "./parts.js";
import { refresh, watch } from "./state.js";

const STEP = 20;
const NOTES_IN_SIGHT = 3;
const ROLES = {
  path: "Photo",
  label: "Class",
  plot: "Plot",
  date: "Date",
  time: "Time",
  site: "Site",
  block: "Block",
  variety: "Variety",
  treatment: "Treatment",
  reporter: "Reporter",
  severity: "Severity, in percent",
  position: "Position, in one cell",
  latitude: "Latitude",
  longitude: "Longitude",
};
const LEVELS = [
  ["folder1", "The first level of folders"],
  ["folder2", "The second level of folders"],
];
const DATE_ORDERS = [
  ["", "Automatic"],
  ["dmy", "Day, month, year"],
  ["mdy", "Month, day, year"],
  ["ymd", "Year, month, day"],
];

const cards = new Map();
let sources = [];
let wanted = STEP;
let fetched = null;

const isLeftOut = (source) => source.choices.use === "nothing";

function chip(source) {
  if (source.state === "arriving") return ["news", "Arriving…"];
  if (source.state === "waiting") return ["news", "Reading…"];
  if (source.state === "stopped") return ["warning", "Needs your help"];
  if (source.choices.use === "layout") return ["good", "Describes the plots"];
  return isLeftOut(source) ? ["news", "Left out"] : ["good", photos(source.photos)];
}

async function choose(source, choices) {
  await call(query("sources/choices", { source: source.number }), choices).then(refresh, (error) =>
    put(cards.get(source.number).querySelector("[role=alert]"), notice("warning", error.message)),
  );
}

/** A value starts with `=`, so that no column differs from the automatic choice. */
function columnMenus({ tables, choices, kind }) {
  const read = Object.values(tables);
  const headings = [...new Set(read.flatMap((one) => one.headings))].filter(Boolean);
  const stated = (role) => (role in choices.columns ? `=${choices.columns[role]}` : "");
  function one(role, columns) {
    const found = !stated(role) && read.find((each) => each.roles[role])?.roles[role];
    const options = [
      ["", found ? `${found} (automatic)` : "Automatic"],
      ["=", "None"],
      ...columns.map(([value, words]) => [`=${value}`, words]),
    ];
    return labelled(ROLES[role], menu(`column ${role}`, options, stated(role)), `${role}=`);
  }
  const own = headings.map((heading) => [heading, heading]);
  const levels = (role) => (kind !== "table" && ["plot", "site"].includes(role) ? LEVELS : []);
  if (headings.length) return Object.keys(ROLES).map((role) => one(role, [...own, ...levels(role)]));
  if (kind === "table") {
    const typed = h("input", { type: "text", name: "header", value: choices.columns.path });
    return labelled("Header of the column of photos", typed, "path=");
  }
  return [kind !== "loose" && [one("plot", LEVELS), one("site", LEVELS)], one("position", [])];
}

function choicesOf(form) {
  const { header, ...values } = Object.fromEntries(new FormData(form));
  const choices = { columns: header ? { path: header } : {} };
  for (const [name, value] of Object.entries(values)) {
    if (value && name.startsWith("column ")) choices.columns[name.slice(7)] = value.slice(1);
    else if (value.trim()) choices[name] = value.trim();
  }
  return choices;
}

function correction(source) {
  const { choices, kind } = source;
  const text = (name) => h("input", { type: "text", name, value: choices[name], maxlength: 100 });
  const hours = { type: "number", name: "utc_offset", min: -12, max: 14, step: 0.25 };
  const uses =
    kind === "table"
      ? ["Each row is", ["", "A photo"], ["layout", "A plot, with its variety and so on"]]
      : ["Its folders are", ["", "Automatic"], ["plots", "Plots"], ["classes", "Classes"]];
  const folders = sources.filter((other) => ["folder", "loose"].includes(other.kind));
  const homes = [["", "Dropped with it"], ...folders.map((f) => [f.number, `${f.name}, ${f.time}`])];
  function submit(event) {
    event.preventDefault();
    choose(source, choicesOf(event.target));
  }
  return h(
    "form",
    { onsubmit: submit },
    Object.entries(source.tables)
      .filter(([, one]) => one.headings.length)
      .map(([title, one]) => table(`The first rows of ${title}`, one.headings, one.first_rows)),
    h(
      "div",
      { class: "fields" },
      kind !== "loose" && labelled(uses[0], menu("use", uses.slice(1), choices.use)),
      kind === "table" && labelled("Its photos are", menu("photos_in", homes, choices.photos_in)),
      columnMenus(source),
      kind !== "loose" && [
        labelled("Dates", menu("date_order", DATE_ORDERS, choices.date_order), "--date-order"),
        labelled("Hours from UTC", h("input", { ...hours, value: choices.utc_offset }), "--utc-offset"),
      ],
      labelled("Plot, if no table names one", text("plot")),
      labelled("Reporter, if no table names one", text("reporter")),
    ),
    h("button", { class: "primary" }, "Read it again"),
  );
}

function card(source) {
  const [tone, words] = chip(source);
  const isSettled = ["read", "stopped"].includes(source.state);
  const { stop, notes, faults, unreadable, choices } = source;
  const corrections =
    isSettled && source.kind !== "other" && !isLeftOut(source)
      ? folded("Correct how it is read", correction(source))
      : null;
  if (corrections) corrections.open = Boolean(stop) && source.kind !== "loose";
  const toggle = () => choose(source, { ...choices, use: isLeftOut(source) ? "" : "nothing" });
  const problems = [...faults, ...unreadable];
  const hint = /--(column|date-order|utc-offset)/.test(stop) && "Make that choice below.";
  const cutOff = "Adding this was cut off, so some files may be missing. Drop it again: no photo counts twice.";
  return [
    h(
      "div",
      { class: "card-top" },
      h("h3", {}, source.name),
      h("span", { class: `chip ${tone}` }, words),
      h("span", { class: "small" }, source.time),
      (source.photos > 0 || source.state === "arriving") &&
        h("a", { href: query("#photos", { source: source.number }) }, "See its photos"),
      isSettled && button(isLeftOut(source) ? "Use it again" : "Leave it out", toggle, "link"),
    ),
    h("div", { role: "alert" }, isSettled && stop && notice("warning", stop, hint)),
    source.is_cut_off && !isLeftOut(source) && notice("warning", cutOff),
    problems.length > 0 && notice("warning", problems.slice(0, NOTES_IN_SIGHT)),
    notes.length > 0 && list(notes.slice(0, NOTES_IN_SIGHT)),
    more([...problems.slice(NOTES_IN_SIGHT), ...notes.slice(NOTES_IN_SIGHT)]),
    corrections,
  ];
}

const more = (lines) => lines.length > 0 && folded(counted(lines.length, "more note"), list(lines));

function drawSources() {
  for (const source of sources) {
    if (!cards.has(source.number)) cards.set(source.number, h("li", { class: "card" }));
    draw(cards.get(source.number), source, () => card(source));
  }
  const numbers = sources.map((source) => source.number);
  draw("#sources", numbers, () => numbers.map((each) => cards.get(each)));
}

watch(["files"], async (status) => {
  const total = Object.values(status.sources).reduce((sum, count) => sum + count, 0);
  $("#files").classList.toggle("empty", !total);
  $("#welcome").hidden = total > 0;
  $("#added").hidden = !total;
  $("#older").hidden = total <= wanted;
  const asked = `${status.revision} ${wanted}`;
  if (fetched === asked) return;
  fetched = asked;
  const latest = await call(query("sources", { count: wanted })).catch(() => (fetched = null));
  if (latest && fetched === asked) ((sources = latest), drawSources());
});

addEventListener("sending", () => {
  const { done, total, failures } = sending;
  const words = `Copying file ${number(Math.min(done + 1, total))} of ${number(total)}`;
  put($("#sending"), total > 0 && h("div", {}, words, bar("Copying", done, total)));
  draw("#not-sent", failures, () => failures.length > 0 && notice("warning", failures));
  if (done <= 1) refresh();
});

$("#choose-files").addEventListener("click", () => $("#file-input").click());
$("#choose-folder").addEventListener("click", () => $("#folder-input").click());
$("#older").addEventListener("click", () => ((wanted += 5 * STEP), refresh()));
$("#sample").addEventListener("click", async ({ currentTarget: pressed }) => {
  pressed.disabled = true;
  await call("drops/sample", {}).then(
    () => (location.hash = "photos"),
    ({ message }) => put($("#not-sent"), notice("warning", message)),
  );
  pressed.disabled = false;
});
