// A port of measuring/blades.py: cuts each leaf out of the photo and lays it straight.
//
// A blade is a shape, with `colours` as three planes, the mask `found`, and the columns that the
// frame has `cut`. `place(column, row)` is a point of the photo, and `cellAt(x, y)` its inverse.

import {
  blur,
  clip,
  closeAlong,
  components,
  dilate,
  filled,
  flags,
  floats,
  range,
  sample,
  sum,
} from "./planes.js";

const WIDTHS = [32, 96];
const MARGIN = 0.01; // of the photo's long side
// Clockwise from the left.
const [STEPS_X, STEPS_Y] = [
  [-1, -1, 0, 1, 1, 1, 0, -1],
  [0, -1, -1, -1, 0, 1, 1, 1],
];

const least = (values) => values.reduce((a, b) => Math.min(a, b));
const most = (values) => values.reduce((a, b) => Math.max(a, b));

/** `objects` is a mask in the shape of `image`, an ImageData. */
export function findBlades(image, objects) {
  const { labels, parts } = components(objects, image);
  const smallest = Math.max(4e-4 * objects.length, 60);
  return parts.filter(({ size }) => size >= smallest).map((one) => straighten(image, labels, one));
}

function straighten(image, labels, part) {
  const outline = contour(labels, part, image);
  const onFrame = outline.map(
    ([x, y]) => !x || !y || x === image.width - 1 || y === image.height - 1,
  );
  const angle = direction(image, outline, onFrame);
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const u = outline.map(([x, y]) => x * cos + y * sin);
  const v = outline.map(([x, y]) => y * cos - x * sin);
  const [centre, usual] = centreLine(u, v, onFrame);
  const offsets = v.map((across, at) => across - centre(u[at]));

  const [length, breadth] = [u, offsets].map((values) => most(values) - least(values));
  const finest = Math.max(Math.sqrt((length * breadth) / 1e6), length / 2e4);
  const step = Math.max(usual / clip(usual, ...WIDTHS), finest);
  const margin = 3 + MARGIN * Math.max(image.width, image.height);
  const [left, top] = [least(u) - 0.5 + step / 2, least(offsets) - margin];
  const shape = {
    width: Math.ceil((most(u) + 0.5 - left) / step),
    height: Math.ceil((breadth + 2 * margin) / step),
  };
  const tops = range(shape.width).map((column) => centre(left + step * column) + top);
  function place(column, row) {
    const [along, across] = [left + step * column, tops[column] + step * row];
    return [along * cos - across * sin, along * sin + across * cos];
  }
  function cellAt(x, y) {
    const column = Math.round((x * cos + y * sin - left) / step);
    const row = Math.round((y * cos - x * sin - tops[column]) / step);
    return row >= 0 && row < shape.height ? row * shape.width + column : -1;
  }
  const [xs, ys] = [0, 1].map((axis) =>
    floats(shape, (_, column, row) => place(column, row)[axis]),
  );

  // The box around it has an empty border, which `sample` continues.
  const sides = [0, 1].map((axis) => outline.map((point) => point[axis]));
  const [x0, y0] = sides.map((side) => least(side) - 1);
  const box = { width: most(sides[0]) + 2 - x0, height: most(sides[1]) + 2 - y0 };
  const isOwn = (x, y) => x >= 0 && x < image.width && labels[y * image.width + x] === part.label;
  const alone = filled(
    flags(box, (_, x, y) => isOwn(x + x0, y + y0)),
    box,
  );
  const found = flags(shape, (at) => sample(alone, box, xs[at] - x0, ys[at] - y0) >= 0.5);
  const line = { width: shape.width, height: 1 };
  const cut = new Uint8Array(shape.width);
  for (const along of u.filter((_, at) => onFrame[at])) {
    cut[clip(Math.round((along - left) / step), 0, shape.width - 1)] = 1;
  }
  const rises = tops.map((one, column) => one - (tops[column - 1] ?? one));
  return {
    ...shape,
    colours: [0, 1, 2].map((channel) =>
      floats(shape, (at) => Math.round(sample(image.data, image, xs[at], ys[at], 4, channel))),
    ),
    found: filled(closeAlong(found, shape, Math.floor((0.4 * usual) / step)), shape),
    holes: 1 - part.size / sum(alone),
    cut: dilate(cut, line, 2 * Math.floor(1 / step) + 3, 1),
    leafWidth: usual / step, // in its own pixels
    length: sum(rises.map((rise) => Math.hypot(rise, step))), // in the photo's, as is the step
    step,
    place,
    cellAt,
  };
}

/** The outer border of a part, in order, by Moore's tracing. */
function contour(labels, { label, first }, { width }) {
  const points = [];
  let [x, y] = [first % width, Math.floor(first / width)];
  const isOwn = (turn) => {
    const next = x + STEPS_X[turn];
    return next >= 0 && next < width && labels[(y + STEPS_Y[turn]) * width + next] === label;
  };
  for (let turn = 0, firstTurn; ; turn = (turn + 6) % 8) {
    while (!isOwn(turn)) turn = (turn + 1) % 8;
    if (y * width + x === first && turn === firstTurn) return points;
    firstTurn ??= turn;
    points.push([x, y]);
    [x, y] = [x + STEPS_X[turn], y + STEPS_Y[turn]];
  }
}

/** The angle of the leaf's edges, or of its veins if it fills the photo. */
function direction(image, outline, onFrame) {
  const span = Math.max(2, Math.floor(outline.length / 40));
  let [real, imaginary, count] = [0, 0, 0];
  function addSquare(x, y) {
    real += x * x - y * y;
    imaginary += 2 * x * y;
    count++;
  }
  outline.forEach(([x, y], at) => {
    const next = (at + span) % outline.length;
    if (!onFrame[at] && !onFrame[next]) addSquare(outline[next][0] - x, outline[next][1] - y);
  });
  if (count < outline.length / 10) {
    [real, imaginary] = [0, 0];
    const { width, data } = image;
    const green = blur(
      floats(image, (at) => data[4 * at + 1]),
      image,
      3,
      3,
    );
    for (let at = width; at < green.length - width; at++) {
      if ((at + 1) % width < 2) continue;
      addSquare(green[at + width] - green[at - width], green[at - 1] - green[at + 1]);
    }
  }
  const angle = Math.atan2(imaginary, real) / 2;
  return angle < -Math.PI / 4 ? angle + Math.PI : angle;
}

/** A smooth curve midway between the edges, and the usual width. */
function centreLine(u, v, onFrame) {
  const [start, end] = [least(u), most(u)];
  const count = Math.floor((end - start) / 2) + 1;
  const bins = range(count).map(() => ({ low: Infinity, high: -Infinity, weight: 1 }));
  u.forEach((along, at) => {
    const bin = bins[Math.floor((along - start) / 2)];
    [bin.low, bin.high] = [Math.min(bin.low, v[at]), Math.max(bin.high, v[at])];
    if (onFrame[at]) bin.weight = 0.02 ** 2;
  });
  const widths = bins.map(({ low, high }) => high - low + 1);
  const width = sum(widths.map((one) => one * one)) / sum(widths);
  const powers = range(Math.floor(Math.min((end - start) / width / 2, 5, count - 1)) + 1);
  const moment = (power, valueOf) =>
    sum(bins.map((bin, at) => bin.weight * ((at + 0.5) / count - 0.5) ** power * valueOf(bin)));
  const fit = solve(
    powers.map((i) => [
      ...powers.map((j) => moment(i + j, () => 1)),
      moment(i, ({ low, high }) => (low + high) / 2),
    ]),
  );
  const centre = (along) =>
    fit.reduceRight((value, term) => value * ((along - start) / (2 * count) - 0.5) + term, 0);
  return [centre, width];
}

/** Gauss-Jordan elimination. The equations of least squares need no pivoting. */
function solve(rows) {
  for (const i of rows.keys()) {
    const pivot = rows[i].map((value) => value / rows[i][i]);
    rows = rows.map((row, k) => (k === i ? pivot : row.map((one, j) => one - row[i] * pivot[j])));
  }
  return rows.map((row) => row.at(-1));
}
