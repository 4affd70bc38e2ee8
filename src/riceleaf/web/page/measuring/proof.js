// What was counted, kept with the figure and drawn over the photo as `measure --overlays` does.
// A proof is { width, height, runs }. Each run of equal pixels is its length * KINDS + its kind.

import { dilate, flags } from "./planes.js";

export const [LEAF, LESION] = [1, 2];
const KINDS = 3;
const COLOURS = { [LEAF]: [0, 230, 255], [LESION]: [255, 0, 200] }; // found on no leaf
const LINE = 0.004; // of the long side
const TINT = 0.2;

export function asProof(kinds, { width, height }) {
  const runs = [];
  for (let at = 0, start = 0; at < kinds.length; at++) {
    if (kinds[at + 1] === kinds[at]) continue;
    runs.push((at + 1 - start) * KINDS + kinds[at]);
    start = at + 1;
  }
  return { width, height, runs };
}

export function kindsOf({ width, height, runs }) {
  const kinds = new Uint8Array(width * height);
  let at = 0;
  for (const run of runs) kinds.fill(run % KINDS, at, (at += Math.floor(run / KINDS)));
  return kinds;
}

/** Each line runs just outside what it marks, so that the tissue stays in view. */
export function drawProof(bitmap, proof) {
  const { width, height } = proof;
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const pen = Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" });
  pen.drawImage(bitmap, 0, 0, width, height);
  const image = pen.getImageData(0, 0, width, height);
  const kinds = kindsOf(proof);
  const window = 2 * Math.ceil(LINE * Math.max(width, height)) + 1;
  // Without a tint, a mostly dead leaf would not show which side of a line was counted.
  kinds.forEach((kind, at) => {
    if (kind !== LESION) return;
    COLOURS[LESION].forEach((level, k) => {
      image.data[4 * at + k] += TINT * (level - image.data[4 * at + k]);
    });
  });
  for (const kind of [LEAF, LESION]) {
    const inside = flags(proof, (at) => kinds[at] >= kind);
    dilate(inside, proof, window, window).forEach((isNear, at) => {
      if (isNear && !inside[at]) image.data.set(COLOURS[kind], 4 * at);
    });
  }
  pen.putImageData(image, 0, 0);
  return canvas;
}
