// How to take a photo that the model can use.

import { h, picture, section } from "../dom.js";
import { say } from "../words.js";

export function tips() {
  const tip = (name) => h("li", {}, picture("tip", name), say(`tip_${name}`));
  return section(
    say("tips_title"),
    h("ul", { class: "tips" }, ["close", "shade", "focus"].map(tip)),
  );
}
