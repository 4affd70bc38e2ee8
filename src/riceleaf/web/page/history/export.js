// The history as a table, and its confirmed photos as a folder per class.

import { settings } from "../settings.js";
import { getPhoto } from "./store.js";
import { zip } from "./zip.js";

const COLUMNS = {
  time: (leaf) => new Date(leaf.time).toISOString(),
  plot: (leaf, visit) => visit.plot,
  check: (leaf, visit) => visit.id,
  photo: (leaf) => leaf.name,
  verdict: (leaf) => leaf.diagnosis.verdict,
  label: (leaf) => leaf.diagnosis.label,
  confidence: (leaf) => leaf.diagnosis.confidence,
  candidates: (leaf) => leaf.diagnosis.candidates.join("; "),
  confirmed: (leaf) => leaf.confirmed,
  exported_as: (leaf) => leaf.confirmed && pathOf(leaf),
  model: (leaf, visit) => visit.model.name,
};

export function asTable(visits) {
  const rows = visits.flatMap((visit) =>
    visit.leaves.map((leaf) => Object.values(COLUMNS).map((read) => read(leaf, visit))),
  );
  const lines = [Object.keys(COLUMNS), ...rows].map((row) => `${row.map(cell).join(",")}\r\n`);
  // Excel takes a CSV file for UTF-8 only after a byte-order mark.
  return new Blob(["\ufeff", ...lines], { type: "text/csv" });
}

function cell(value) {
  const text = String(value ?? "");
  const formula = settings.rules.formula_starts.includes(text[0]);
  return `"${formula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

/** Only these are exported: a model that is adapted on its own guesses learns its own mistakes. */
export const confirmedLeaves = (visits) =>
  visits.flatMap((visit) => visit.leaves).filter((leaf) => leaf.confirmed);

export function asFolders(visits) {
  async function* files() {
    for (const leaf of confirmedLeaves(visits)) {
      yield { path: pathOf(leaf), blob: await getPhoto(leaf), time: leaf.time };
    }
  }
  return zip(files());
}

export const fileName = (leaf) =>
  `${new Date(leaf.time).toISOString().slice(0, 10)}-${leaf.id}.jpg`;

/** One folder deep, not hidden, and a legal name on every system. */
function pathOf(leaf) {
  const folder = [...leaf.confirmed]
    .slice(0, 60)
    .join("")
    .replace(/[\p{Cc}\\/:*?"<>|]|^\.|[. ]$/gu, "_")
    .replace(/^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)/i, "$1_");
  return `${folder}/${fileName(leaf)}`;
}
