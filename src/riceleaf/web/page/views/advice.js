// The candidates side by side, the checks that tell them apart, and the next steps.

import { h, icon, list, picture, section } from "../dom.js";
import { capital, entryOf, guide, nameOf, own, percent, say } from "../words.js";
import { tips } from "./tips.js";

export function advice(diagnosis, model) {
  const { candidates, cause, label } = diagnosis;
  if (cause === "unfamiliar") {
    return [tips(), model.rice && unknowns(model), h("p", {}, say("next_clinic"))];
  }
  if (!candidates.length) return tips();
  const guided = candidates.some((candidate) => entryOf(candidate, model));
  return [
    section(
      say(label && guided ? "signs_title" : guided ? "compare_title" : "candidates_title"),
      h(
        "div",
        { class: "candidates" },
        candidates.map((c) => card(c, diagnosis, model)),
      ),
      checks(candidates, model),
    ),
    label ? actions(label, model) : nextSteps(cause, guided),
    guided && h("p", { class: "small" }, guide.notice),
  ];
}

function card(label, { probabilities, candidates }, model) {
  const entry = entryOf(label, model);
  const key = own(model.entries, label);
  const name = nameOf(label, model);
  return h(
    "div",
    { class: "candidate" },
    h("h3", {}, capital(name)),
    h("p", { class: "small" }, say("likelihood", { percent: percent(probabilities[label]) })),
    h("progress", { value: probabilities[label], "aria-hidden": "true" }),
    entry && [
      picture("sketch", key),
      list(candidates.length > 1 ? entry.signs.slice(0, 2) : entry.signs),
      h(
        "a",
        { href: `#/guide/${key}`, "aria-label": say("read_more_on", { name }) },
        say("read_more"),
      ),
    ],
  );
}

/** Between the candidates. A lone one is checked against its look-alikes instead. */
function checks(candidates, model) {
  const keys = candidates.map((label) => own(model.entries, label));
  return candidates.map((label, i) => {
    const entry = entryOf(label, model);
    return Object.entries(entry?.look_alikes ?? {})
      .filter(([key, other]) => other.check && (keys.length === 1 || keys.indexOf(key) > i))
      .map(([, other]) => fieldCheck(entry, other));
  });
}

export const fieldCheck = (entry, other) =>
  h(
    "div",
    { class: "field-check" },
    h("h3", {}, icon("lens"), capital(say("tell_apart", { one: entry.name, other: other.name }))),
    h("p", {}, other.check || say("no_check")),
  );

function actions(label, model) {
  const entry = entryOf(label, model);
  if (!entry && model.healthy.includes(label)) return null;
  const otherwise = say(model.rice ? "next_unlisted" : "next_other_crop");
  return section(say("actions_title"), entry ? list(entry.actions) : h("p", {}, otherwise));
}

function nextSteps(cause, guided) {
  const retake = cause === "mixed" ? "next_one_by_one" : "next_closer";
  const steps = [guided && "next_compare", retake, "next_clinic"].filter(Boolean);
  return section(
    say("next_title"),
    list(
      steps.map((key) => say(key)),
      "ol",
    ),
  );
}

/** A user's own model may have learned one of them. */
export function unknowns(model) {
  const learned = Object.values(model.entries);
  const left = Object.entries(guide.unknown).filter(([key]) => !learned.includes(key));
  return section(say("unknown_title"), list(left.map(([, text]) => text)));
}
