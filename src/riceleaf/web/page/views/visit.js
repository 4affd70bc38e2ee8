// A result: one photo, or the several photos of one check.

import { check } from "../check.js";
import { columns, h, icon, refresh, section, tick } from "../dom.js";
import { judgeTogether } from "../engine/verdicts.js";
import { changeVisit, getPhoto, getVisit, isSaved } from "../history/store.js";
import { settings } from "../settings.js";
import { number, say, when } from "../words.js";
import { advice } from "./advice.js";
import { figure } from "./figure.js";
import { missingView } from "./missing.js";
import { picker } from "./pickers.js";
import { record } from "./record.js";
import { banner, confirmations, headline, row } from "./verdict.js";

export async function visitView(id = "", leafId) {
  const visit = await getVisit(id);
  if (!visit) return missingView();
  if (!leafId && visit.leaves.length > 1) return severalView(visit);
  const leaf = visit.leaves.find((one) => !leafId || one.id === leafId);
  return leaf ? leafView(visit, leaf) : missingView();
}

/** The one diagnosis that stands for a visit, unless its photos are unrelated. */
export function diagnosisOf({ leaves, together, model }) {
  const each = leaves.map((leaf) => leaf.diagnosis);
  if (each.length === 1) return each[0];
  return together ? judgeTogether(each, model, settings.rules) : null;
}

async function leafView(visit, leaf) {
  const photo = await getPhoto(leaf).catch(() => null);
  return page(visit, [
    visit.leaves.length > 1 &&
      h("a", { class: "back", href: `#/visit/${visit.id}` }, icon("back"), say("all_photos")),
    banner(leaf.diagnosis, visit.model),
    columns(
      [
        photo && (await figure(photo, leaf)),
        h("p", { class: "small" }, h("bdi", {}, leaf.name), " · ", when(leaf.time)),
      ],
      [guidance(visit, leaf.diagnosis), record(visit, leaf, photo)],
    ),
  ]);
}

function severalView(visit) {
  const { leaves, model } = visit;
  const joint = diagnosisOf(visit);
  async function onchange({ target: { checked } }) {
    await changeVisit(visit.id, (stored) => (stored.together = checked));
    refresh();
  }
  const rows = leaves.map((leaf) =>
    row(`#/visit/${visit.id}/${leaf.id}`, leaf.thumbnail, headline(leaf.diagnosis, model), [
      leaf.name,
      confirmations([leaf], model),
    ]),
  );
  return page(visit, [
    joint
      ? banner(joint, model)
      : h("h1", {}, say("title_several", { count: number(leaves.length) })),
    tick(say("together"), { id: "together", checked: visit.together, onchange }),
    columns(section(say("photos_title"), h("ul", { class: "rows" }, rows)), [
      guidance(visit, joint),
      record(visit),
    ]),
  ]);
}

/** The advice and the way on. After a useless photo, the camera comes first. */
function guidance(visit, diagnosis) {
  const useless = diagnosis && !diagnosis.candidates.length;
  // Leaves that different models have judged cannot be judged together.
  const sameModel = JSON.stringify(visit.model) === JSON.stringify(settings.model);
  const related = visit.together || visit.leaves.length === 1;
  const retake = (files) => check(files, { plot: visit.plot });
  const add = (files) => check(files, { id: visit.id, plot: visit.plot });
  const buttons = h(
    "div",
    { class: "buttons" },
    useless
      ? picker(say("retake"), "camera", retake, "primary")
      : sameModel && related && picker(say("add_leaf"), "camera", add, "primary"),
    h("a", { class: "button", href: "#/" }, say("new_check")),
  );
  const words = diagnosis && advice(diagnosis, visit.model);
  return useless ? [buttons, words] : [words, buttons];
}

const page = (visit, parts) =>
  h(
    "div",
    { class: "stack" },
    !isSaved(visit) && h("p", { class: "warning notice", role: "alert" }, say("not_saved")),
    parts,
  );
