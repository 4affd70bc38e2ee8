// A port of measuring/lesions.py, whose comments give the reason for each step.

import {
  blur,
  clip,
  columnSums,
  components,
  dilate,
  erode,
  filled,
  flags,
  floats,
  gaussianBlur,
  odd,
  opened,
  sum,
} from "./planes.js";

const CLOSE_UP = 2.5;
const DEEP_GREEN = 78;
const HALO_HUE = 3;
const MOST_IN_DOUBT = 0.3;

/** Lesions with their halos and pale centres, or null if green fades with no clear border. */
export function findLesions(blade, leaf, tissue) {
  const { leafWidth, step } = blade;
  const { greenness, saturation } = tissue;
  const rim = Math.ceil(Math.max(2.5 / step, 0.04 * leafWidth));
  const inner = erode(leaf, blade, 2 * rim + 1, 2 * rim + 1);
  const isInDoubt = (at) => inner[at] && Math.abs(greenness[at]) < 0.25 && saturation[at] > 0.5;
  if (sum(flags(blade, isInDoubt)) > MOST_IN_DOUBT * sum(inner)) return null;

  const healthAt = health(blade, tissue, inner);
  const sick = flags(blade, (at) => inner[at] && healthAt(at) < 0);
  const enclosed = filled(sick, blade);
  const cores = flags(blade, (at) => sick[at] || (enclosed[at] && greenness[at] < 0.5));
  const isSickRim = rimLesions(blade, cores, leaf, greenness, rim);
  const all = flags(blade, (at, x) => cores[at] || (leaf[at] > inner[at] && isSickRim(at, x)));

  const lesions = withoutStrays(blade, all, leaf, inner, greenness);
  if (blade.width / leafWidth >= CLOSE_UP) return lesions;
  const isHalo = faintHalos(blade, lesions, inner, tissue.hue);
  return flags(blade, (at) => lesions[at] || isHalo(at));
}

/** Drops specks, and the small greenish patches along the edge. */
function withoutStrays(blade, lesions, leaf, inner, greenness) {
  const { labels, parts } = components(lesions, blade);
  const [green, onRim] = [parts.map(() => 0), parts.map(() => 0)];
  labels.forEach((label, at) => {
    if (!label) return;
    green[label - 1] += greenness[at];
    onRim[label - 1] += 1 - inner[at];
  });
  const speck = Math.max(4 / blade.step ** 2, (0.03 * blade.leafWidth) ** 2);
  const small = 0.05 * sum(leaf);
  const kept = parts.map(
    ({ size }, i) => size >= speck && !(onRim[i] > size / 2 && green[i] > 0 && size < small),
  );
  return flags(blade, (at) => lesions[at] && kept[labels[at] - 1]);
}

/** How much each pixel exceeds the weighted mean around it. */
function contrast(shape, plane, weight, across, down) {
  const weighted = floats(shape, (at) => plane[at] * weight[at]);
  const [total, weights] = [weighted, weight].map((one) => blur(one, shape, across, down));
  return floats(shape, (at) => plane[at] - total[at] / (weights[at] + 1e-6));
}

function faintHalos(blade, lesions, inner, hue) {
  const [wide, narrow] = [odd(blade.leafWidth / 2), odd(0.06 * blade.leafWidth)];
  const rest = flags(blade, (at) => inner[at] > lesions[at]);
  const greener = contrast(blade, hue, rest, wide, wide);
  const isFaint = (at) => greener[at] < -HALO_HUE && hue[at] - greener[at] > DEEP_GREEN;
  const faint = flags(blade, (at) => rest[at] && isFaint(at));
  const [broad, near] = [opened(faint, blade, 3, 3), dilate(lesions, blade, narrow, narrow)];
  return (at) => broad[at] && near[at];
}

function health(blade, { greenness, saturation, lightness }, inner) {
  const { leafWidth } = blade;
  const green = floats(blade, (at) => inner[at] * clip(greenness[at], 0.02, 0.5));
  const bounded = greenness.map((value) => clip(value, -1.5, 1.2));
  const detail = contrast(blade, bounded, inner, odd(leafWidth / 5), odd(leafWidth / 5));
  const soft = gaussianBlur(lightness, blade, leafWidth / 40);
  const along = contrast(blade, soft, green, odd(2 * leafWidth), 1);
  const across = contrast(blade, soft, green, 1, odd(leafWidth / 2));
  return (at) => {
    const sharpening = Math.min(0.6 * detail[at], 0.25);
    const greyness = clip(0.5 - 1.25 * saturation[at], 0, 0.25);
    const spot = Math.max(Math.min(along[at], across[at]), -Math.max(along[at], across[at]));
    const fold = clip(-across[at] - 2 * Math.abs(along[at]), 0, 0.2);
    return greenness[at] + sharpening - greyness - 3 * Math.max(spot - 0.12, 0) + 2 * fold;
  };
}

function rimLesions(blade, lesions, leaf, greenness, rim) {
  const deep = opened(lesions, blade, 1, odd(rim));
  const side = 2 * rim + 1;
  const [beside, besideDeep] = [lesions, deep].map((mask) => dilate(mask, blade, side, side));
  const inLeaf = floats(blade, (at) => greenness[at] * leaf[at]);
  const [widths, green] = [leaf, inLeaf].map((plane) => columnSums(plane, blade));
  return (at, x) =>
    (beside[at] && greenness[at] < -0.3) ||
    (besideDeep[at] && greenness[at] < 0.5) ||
    (widths[x] < 3 * rim && green[x] < -0.1 * widths[x]);
}
