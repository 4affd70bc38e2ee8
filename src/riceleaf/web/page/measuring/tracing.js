// From a photo and the network's map of its leaves to a figure. With the files beside it, this is
// a port of `trace_in_scene` in measuring/tracing.py. tests/web/test_severity.py compares the two.

import { findBlades } from "./blades.js";
import { snapEdges } from "./edges.js";
import { findLesions } from "./lesions.js";
import { clip, flags, sample, sum } from "./planes.js";
import { LEAF, LESION, asProof } from "./proof.js";
import { readTissue } from "./tissue.js";

const LEAST_WIDTH = 10;
const LEAST_LENGTH = 0.5;
const SURE = 0.88;
const MOST_COVERED = 0.97;
const PROOF_PIXELS = 400_000;

/** { severity, yellowing, proof }, in percent of all the leaves' area, or else { refusal }. */
export function measure(image, map) {
  const [across, down] = [map.width / image.width, map.height / image.height];
  const seen = (x, y) => sample(map.data, map, (x + 0.5) * across - 0.5, (y + 0.5) * down - 0.5);
  const objects = flags(image, (_, x, y) => seen(x, y) > 0.5);
  const blades = findBlades(image, objects);
  const largest = Math.max(...blades.map((blade) => areaOf(blade, blade.found)));
  const traces = blades
    .filter((blade) => areaOf(blade, blade.found) > 0.3 * largest && standsOut(blade, map, image))
    .map((blade) => trace(blade, 1 / down));
  if (!traces.length) return { refusal: "no_leaf" };
  // A mean over the other leaves would leave out the worst ones.
  const refused = traces.find(({ refusal }) => refusal);
  if (refused) return refused;

  const total = (mask) => sum(traces.map((one) => areaOf(one.blade, one[mask])));
  const percent = (area) => area && Math.max(Math.round((1e4 * area) / total("leaf")) / 100, 0.01);
  const [severity, yellowing] = ["lesions", "yellowed"].map(total).map(percent);
  return { severity, yellowing, proof: proofOf(traces, image) };
}

const areaOf = ({ step }, mask) => sum(mask) * step ** 2;

/** In a canopy, the network may hesitantly pick one thin leaf, or a piece of one. */
function standsOut(blade, map, { width, height }) {
  const shares = [];
  for (let row = 0; row < blade.height; row += 3) {
    for (let column = 0; column < blade.width; column += 3) {
      if (!blade.found[row * blade.width + column]) continue;
      const [x, y] = blade.place(column, row);
      const right = clip(Math.floor(((x + 0.5) * map.width) / width), 0, map.width - 1);
      const down = clip(Math.floor(((y + 0.5) * map.height) / height), 0, map.height - 1);
      shares.push(map.data[down * map.width + right]);
    }
  }
  const isLong = blade.length > LEAST_LENGTH * Math.min(width, height);
  const hasEdge = areaOf(blade, blade.found) < MOST_COVERED * width * height;
  return isLong && hasEdge && sum(shares) > SURE * shares.length;
}

function trace(blade, cell) {
  if (blade.leafWidth * blade.step < LEAST_WIDTH) return { refusal: "too_narrow" };
  const leaf = snapEdges(blade, cell);
  if (!leaf) return { refusal: "no_leaf" };
  const tissue = readTissue(blade, leaf);
  if (!tissue) return { refusal: "no_green" };
  const lesions = findLesions(blade, leaf, tissue);
  if (!lesions) return { refusal: "fades" };
  const yellowed = flags(blade, (at) => leaf[at] > lesions[at] && tissue.yellow[at]);
  return { blade, leaf, lesions, yellowed };
}

function proofOf(traces, { width, height }) {
  const zoom = Math.sqrt(PROOF_PIXELS / (width * height));
  const shape = { width: Math.ceil(width * zoom), height: Math.ceil(height * zoom) };
  const kinds = flags(shape, (_, x, y) => {
    for (const { blade, leaf, lesions } of traces) {
      const at = blade.cellAt((x + 0.5) / zoom - 0.5, (y + 0.5) / zoom - 0.5);
      if (at >= 0 && leaf[at]) return lesions[at] ? LESION : LEAF;
    }
    return 0;
  });
  return asProof(kinds, shape);
}
