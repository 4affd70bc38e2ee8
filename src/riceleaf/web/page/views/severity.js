// How much of the leaf is diseased, with the outlines that were counted, or why there is no figure.

import { button, h, put, section } from "../dom.js";
import { hasPhoto } from "../history/findings.js";
import { measurementOf, obstacle } from "../history/severity.js";
import { drawProof } from "../measuring/proof.js";
import { Problem, number, say } from "../words.js";

const LEAST_YELLOWING = 5; // percent. A sound leaf's midrib may count for less

/** It is drawn at once, and fills itself in. */
export function severity(visit, leaf, photo) {
  const cause = obstacle(leaf);
  if (!visit.model.rice || !hasPhoto(leaf) || !photo || cause === "flawed") return null;
  const body = h("div", { class: "severity" });
  async function fill() {
    put(body, h("p", { class: "small" }, say("measuring_one")));
    try {
      const found = await measurementOf(visit, leaf);
      put(body, found.refusal ? noFigure(found.refusal) : await figure(found, photo));
    } catch (error) {
      const why = error instanceof Problem ? error.message : say("failed");
      put(body, h("p", {}, say("not_measured"), " ", why), button(say("measure_again"), fill));
    }
  }
  if (cause) put(body, noFigure(cause));
  else fill();
  return section(say("severity_title"), body);
}

const noFigure = (cause) => h("p", {}, say(`no_figure_${cause}`));

async function figure({ severity, yellowing, proof }, photo) {
  const bitmap = await createImageBitmap(photo);
  const canvas = Object.assign(drawProof(bitmap, proof), {
    role: "img",
    ariaLabel: say("severity_alt"),
  });
  bitmap.close();
  return [
    h("p", {}, h("strong", {}, say("severity", { percent: rounded(severity) }))),
    yellowing >= LEAST_YELLOWING && h("p", {}, say("yellowing", { percent: rounded(yellowing) })),
    h("div", { class: "frame" }, canvas),
    h("p", { class: "small" }, say("severity_hint")),
  ];
}

/** The figure in a row of a list. It appears there as soon as it is known. */
export const severityLine = (leaf) => h("span", { id: `severity-${leaf.id}` }, inBrief(leaf));

addEventListener("measured", ({ detail: leaf }) => {
  const line = document.getElementById(`severity-${leaf.id}`);
  if (line) put(line, inBrief(leaf));
});

const inBrief = ({ measurement }) =>
  measurement?.proof && say("severity_brief", { percent: rounded(measurement.severity) });

/** No finer than the measurement deserves, but never 0 for a leaf with a lesion. */
function rounded(percent) {
  const maximumFractionDigits = percent < 10 ? 1 : 0;
  const share = percent && Math.max(percent, 0.1) / 100;
  return number(share, { style: "percent", maximumFractionDigits });
}
