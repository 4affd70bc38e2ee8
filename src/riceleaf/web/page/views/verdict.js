// A verdict in plain words: as the banner of a result, and as a row in a list.

import { h, icon } from "../dom.js";
import { capital, nameOf, reasonOf, say } from "../words.js";

/** `tone` picks the colour and the icon. The title alone says it all. */
export function headline({ cause, candidates }, model) {
  const name = candidates.length && nameOf(candidates[0], model);
  switch (cause) {
    case "disease":
      return { tone: "disease", title: capital(name) };
    case "healthy":
      return { tone: "healthy", title: say("title_healthy") };
    case "not_rice":
      return { tone: "refused", title: say(model.rice ? "title_not_rice" : "title_other_crop") };
    case "unreadable":
      return { tone: "refused", title: say("title_unreadable") };
    case "mixed":
    case "unfamiliar":
      return { tone: "unsure", title: say(`title_${cause}`) };
    default:
      return { tone: "unsure", title: name ? say("title_unsure", { name }) : say("title_flawed") };
  }
}

export function banner(diagnosis, model) {
  const { tone, title } = headline(diagnosis, model);
  const detail = diagnosis.problem?.detail;
  return h(
    "div",
    { class: `banner ${tone}` },
    icon(tone),
    h("h1", { "aria-describedby": "reason" }, title),
    h("p", { id: "reason" }, explain(diagnosis, model)),
    detail && h("p", { lang: "en" }, detail),
  );
}

function explain(diagnosis, model) {
  const { cause, problem } = diagnosis;
  if (problem) return say(problem.key, problem.values);
  if (cause === "healthy") return say("reason_healthy");
  if (cause === "not_rice" && !model.rice) return say("reason_other_crop");
  return reasonOf(diagnosis, model);
}

/** A link with a thumbnail, a headline and lines of small print. */
export function row(href, thumbnail, { tone, title }, lines) {
  return h(
    "li",
    {},
    h(
      "a",
      { class: `row ${tone}`, href },
      thumbnail ? h("img", { src: thumbnail, alt: "", draggable: "false" }) : icon("photos"),
      h(
        "div",
        {},
        h("strong", {}, title),
        lines.map((line) => line && h("span", { class: "small", dir: "auto" }, line)),
      ),
    ),
  );
}

export function confirmations(leaves, model) {
  const labels = new Set(leaves.map((leaf) => leaf.confirmed).filter(Boolean));
  const name = [...labels].map((label) => nameOf(label, model)).join(", ");
  return name && say("confirmed", { name });
}
