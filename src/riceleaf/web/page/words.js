// Catalogue look-ups. No other module holds wording.

import { catalogue } from "./settings.js";

export const { guide, language } = catalogue;

const fill = (text, values) => text.replace(/\{(\w+)\}/g, (_, key) => values[key]);
// Labels are users' text, and may be spelled like "constructor".
export const own = (object, key) => (Object.hasOwn(object, key) ? object[key] : undefined);

export const say = (key, values) => fill(catalogue.page[key], values);
export const capital = (text) => text.replace(/^./u, (first) => first.toLocaleUpperCase(language));
export const number = (value, options) => value.toLocaleString(language, options);
export const percent = (share) => number(Math.min(share, 0.99), { style: "percent" });
export const when = (time) =>
  new Date(time).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });

/** The guide's entry for a class, if the model is for rice and the guide has one. */
export const entryOf = (label, model) => own(guide.entries, own(model.entries, label));

export const nameOf = (label, model) =>
  entryOf(label, model)?.name ?? own(catalogue.names, label) ?? label.replaceAll("_", " ");

/** Python's `reason`, in the catalogue's language. */
export function reasonOf({ cause, candidates }, model) {
  const [first, ...others] = candidates.map((label) => nameOf(label, model));
  const reason = fill(catalogue.reasons[cause], { first, others: others.join(say("or")) });
  const blind = candidates.length && !model.healthy.length;
  return blind ? `${reason} ${catalogue.reasons.no_healthy_class}` : reason;
}

/** A failure with its own words in the catalogue. `detail` is untranslated. */
export class Problem extends Error {
  constructor(key, values = {}, detail = "") {
    super(say(key, values));
    Object.assign(this, { key, values, detail });
  }
}

/** One file cannot be used. The others can go on. */
export class Unreadable extends Problem {}
