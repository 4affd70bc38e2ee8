import { h } from "../dom.js";
import { say } from "../words.js";

export const missingView = () =>
  h(
    "div",
    { class: "stack" },
    h("h1", {}, say("missing")),
    h("p", {}, say("missing_text")),
    h("a", { class: "button primary", href: "#/" }, say("new_check")),
  );
