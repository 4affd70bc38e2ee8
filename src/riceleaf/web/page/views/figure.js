// The photo, with its heat map over it.

import { h, put, tick } from "../dom.js";
import { drawHeatmap } from "../heatmap.js";
import { shrink } from "../photos.js";
import { say } from "../words.js";

const SHOWN_PIXELS = 600_000;

export async function figure(photo, { heatmap, diagnosis }) {
  const bitmap = await createImageBitmap(photo);
  const canvas = (alt) =>
    Object.assign(shrink(bitmap, SHOWN_PIXELS), { role: "img", ariaLabel: say(alt) });
  const plain = canvas("photo_alt");
  // With no candidate there is no answer for the map to explain.
  const marked =
    heatmap && diagnosis.candidates.length && drawHeatmap(canvas("heatmap_alt"), heatmap);
  bitmap.close();

  const checked = diagnosis.cause !== "healthy"; // an outline would read as a lesion
  const frame = h("div", { class: "frame" }, (checked && marked) || plain);
  const onchange = ({ target }) => put(frame, target.checked ? marked : plain);
  return h(
    "div",
    { class: "photo" },
    frame,
    marked && tick(say("show_heatmap"), { checked, onchange }),
  );
}
