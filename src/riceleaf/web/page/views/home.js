// The first screen: how to take a photo, and the buttons to do it.

import { check } from "../check.js";
import { h } from "../dom.js";
import { settings } from "../settings.js";
import { say } from "../words.js";
import { picker } from "./pickers.js";
import { plotField } from "./record.js";
import { tips } from "./tips.js";

// Kept from one photo to the next, but not until tomorrow's plot.
let plot = "";
export const typedPlot = () => plot;

export function homeView() {
  const take = (files) => check(files, { plot });
  return h(
    "div",
    { class: "home stack" },
    h("h1", {}, say(settings.model.rice ? "home_title" : "home_title_other_crop")),
    tips(),
    h(
      "div",
      { class: "buttons" },
      picker(say("take_photo"), "camera", take, "primary large"),
      picker(say("choose_photos"), "photos", take, "large"),
    ),
    h("p", { class: "drop-hint" }, say("drop_hint")),
    plotField(plot, (name) => (plot = name)),
    h("p", { class: "small" }, say(`privacy_${settings.engine}`)),
  );
}
