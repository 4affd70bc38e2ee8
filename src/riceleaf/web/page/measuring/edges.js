// A port of measuring/edges.py, and of `check_shape` in outlines.py.

import { blur, clip, flags, floats, odd, range, sum } from "./planes.js";

const MOST_TRIMMED = 0.15;
const REACH = 0.7;

/** The mask between the leaf's own two edges, or null if it is not one flat blade. */
export function snapEdges(blade, cell) {
  const { width, height, found, cut, leafWidth } = blade;
  const columns = range(width);
  const [top, bottom] = [columns.map(() => 1), columns.map(() => 1)];
  for (const x of columns) {
    for (let y = 0, run = 0; y < height; y++) {
      run = found[y * width + x] ? run + 1 : 0;
      if (run > bottom[x] - top[x]) [top[x], bottom[x]] = [y + 1 - run, y + 1];
    }
  }
  const free = columns.filter((x) => !cut[x]);
  const half = Math.floor(Math.min(leafWidth, free.length / 4));
  const [usualTop, usualBottom] = [top, bottom].map((edge) => medians(edge, free, half));
  free.forEach((x, at) => {
    [top[x], bottom[x]] = [Math.max(top[x], usualTop[at]), Math.min(bottom[x], usualBottom[at])];
  });
  const widths = columns.map((x) => Math.max(0, bottom[x] - top[x]));
  if (sum(widths) < (1 - MOST_TRIMMED) * sum(found)) return null;

  const colours = blade.colours.map((plane) => blur(plane, blade, odd(leafWidth / 8), 1));
  const steps = floats(blade, (at, _, y) =>
    colours.reduce((total, plane) => total + Math.abs(plane[at] - plane[y ? at - width : at]), 0),
  );
  const reach = (REACH * cell) / blade.step;
  const [upper, lower] = [top, bottom].map((edge) => snapped(edge, steps, reach, blade));
  const present = columns.filter((x) => widths[x] && lower[x] > upper[x] && lower[x] > 0);
  const isSmooth = (edge) => wobble(edge, present, blade) <= 0.05 * leafWidth;
  if (!present.length || blade.holes > 0.25 || ![upper, lower].every(isSmooth)) return null;
  return flags(blade, (_, x, y) => widths[x] > 0 && y >= upper[x] && y < lower[x]);
}

/** Of each of the `columns`, and `half` of them to either side. */
function medians(edge, columns, half) {
  const window = { width: 2 * half + 1, height: 1 };
  const near = (at) => edge[columns[clip(at - half, 0, columns.length - 1)]];
  return columns.map((_, at) => floats(window, (k) => near(at + k)).sort()[half]);
}

/** The nearby step in colour that is strongest along a stretch of the leaf. */
function snapped(edge, steps, reach, { width, height, leafWidth }) {
  const furthest = Math.floor(2 * reach + 1);
  const shape = { width, height: 2 * furthest + 1 };
  const strip = floats(shape, (_, x, y) => {
    return steps[clip(edge[x] + y - furthest, 0, height - 1) * width + x];
  });
  const strength = blur(strip, shape, odd(leafWidth / 2), 1);
  const nearness = range(shape.height).map((y) => Math.exp(-0.5 * ((y - furthest) / reach) ** 2));
  return edge.map((row, x) => {
    const scores = nearness.map((weight, y) => (strength[y * width + x] + 1) * weight);
    return clip(row + scores.indexOf(Math.max(...scores)) - furthest, 0, height);
  });
}

/** How far an edge strays from a smooth line, on average. */
function wobble(edge, columns, { cut, leafWidth }) {
  const rows = columns.map((x) => edge[x]);
  const smooth = blur(rows, { width: rows.length, height: 1 }, odd(leafWidth / 2), 1);
  return sum(columns.map((x, at) => (cut[x] ? 0 : Math.abs(rows[at] - smooth[at])))) / rows.length;
}
