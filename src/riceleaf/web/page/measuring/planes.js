// The few operations of OpenCV that measuring needs. A plane is a flat array, row by row, and its
// shape is any { width, height }. Windows are odd, and are given as across and then down.

export const odd = (size) => Math.floor(size) | 1;
export const clip = (value, low, high) => Math.min(Math.max(value, low), high);
export const range = (length) => Array.from({ length }, (_, at) => at);

function plane(Type, { width, height }, valueAt) {
  const values = new Type(width * height);
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++, at++) values[at] = valueAt(at, x, y);
  }
  return values;
}
export const floats = (shape, valueAt) => plane(Float32Array, shape, valueAt);
export const flags = (shape, valueAt) => plane(Uint8Array, shape, valueAt);

export function sum(values) {
  let total = 0;
  for (let at = 0; at < values.length; at++) total += values[at];
  return total;
}

export function columnSums(values, { width }) {
  const sums = new Float64Array(width);
  for (let at = 0; at < values.length; at++) sums[at % width] += values[at];
  return sums;
}

/** Bilinear, with the edges continued. `stride` and `first` pick one channel of several. */
export function sample(values, { width, height }, x, y, stride = 1, first = 0) {
  x = clip(x, 0, width - 1);
  y = clip(y, 0, height - 1);
  const at = first + stride * ((y | 0) * width + (x | 0));
  const right = x % 1 ? stride : 0;
  const below = y % 1 ? at + stride * width : at;
  const upper = values[at] + (x % 1) * (values[at + right] - values[at]);
  const lower = values[below] + (x % 1) * (values[below + right] - values[below]);
  return upper + (y % 1) * (lower - upper);
}

/**
 * Filters each row and then each column. `filter(line, window, put)` gets a line with half a window
 * of padding at each end: its mirror image, or else zeros.
 */
function separable(values, { width, height }, windows, mirrored, filter) {
  const result = Float32Array.from(values);
  const passes = [
    [windows[0], width, 1, height, width],
    [windows[1], height, width, width, 1],
  ];
  for (const [window, length, step, lines, lineStep] of passes) {
    if (window === 1) continue;
    const period = Math.max(1, 2 * length - 2);
    const sources = range(length + window - 1).map((at) => {
      const place = at - (window >> 1);
      if (!mirrored) return place < length ? place : -1;
      const turn = Math.abs(place) % period;
      return turn < length ? turn : period - turn;
    });
    const line = new Float32Array(sources.length);
    for (let start = 0; start < lines * lineStep; start += lineStep) {
      for (let at = 0; at < line.length; at++) {
        line[at] = sources[at] < 0 ? 0 : result[start + step * sources[at]];
      }
      filter(line, window, (at, value) => (result[start + step * at] = value));
    }
  }
  return result;
}

function windowSums(line, window, put) {
  for (let at = 0, total = 0; at < line.length; at++) {
    total += line[at] - (at < window ? 0 : line[at - window]);
    if (at >= window - 1) put(at - window + 1, total);
  }
}

export function blur(values, shape, across, down) {
  const sums = separable(values, shape, [across, down], true, windowSums);
  return floats(shape, (at) => sums[at] / (across * down));
}

export function gaussianBlur(values, shape, sigma) {
  const size = Math.round(8 * sigma + 1) | 1;
  const weights = range(size).map((at) => Math.exp(-(((at - (size >> 1)) / sigma) ** 2) / 2));
  const total = sum(weights);
  return separable(values, shape, [size, size], true, (line, window, put) => {
    for (let at = 0; at + window <= line.length; at++) {
      let value = 0;
      for (let k = 0; k < window; k++) value += weights[k] * line[at + k];
      put(at, value / total);
    }
  });
}

const not = (mask) => mask.map((value) => 1 - value);

export function dilate(mask, shape, across, down) {
  const counts = separable(mask, shape, [across, down], false, windowSums);
  return flags(shape, (at) => counts[at] > 0);
}

/** What lies beyond the frame counts as outside the mask. */
export function erode(mask, shape, across, down) {
  const counts = separable(mask, shape, [across, down], false, windowSums);
  return flags(shape, (at) => counts[at] === across * down);
}

/** Without what the window does not fit in. The frame takes nothing away. */
export const opened = (mask, shape, ...window) =>
  dilate(not(dilate(not(mask), shape, ...window)), shape, ...window);

/** Each pixel's connected part, numbered from 1, with each part's size and first pixel. */
export function components(mask, { width, height }, diagonals = true) {
  const labels = new Int32Array(mask.length);
  const parts = [];
  for (let first = 0; first < mask.length; first++) {
    if (!mask[first] || labels[first]) continue;
    const part = { label: parts.length + 1, first, size: 0, onFrame: false };
    labels[first] = parts.push(part);
    for (const stack = [first]; stack.length; part.size++) {
      const at = stack.pop();
      const x = at % width;
      const y = (at - x) / width;
      for (let dy = -1; dy < 2; dy++) {
        for (let dx = -1; dx < 2; dx++) {
          const next = at + dy * width + dx;
          if (x + dx < 0 || x + dx >= width || y + dy < 0 || y + dy >= height) part.onFrame = true;
          else if (mask[next] && !labels[next] && (diagonals || !dx || !dy)) {
            labels[next] = part.label;
            stack.push(next);
          }
        }
      }
    }
  }
  return { labels, parts };
}

/** The mask with all that it encloses. */
export function filled(mask, shape) {
  const { labels, parts } = components(not(mask), shape, false);
  return flags(shape, (at) => mask[at] || !parts[labels[at] - 1].onFrame);
}

/** Fills gaps of up to twice `reach` in each row. */
export function closeAlong(mask, { width }, reach) {
  const closed = mask.slice();
  for (let at = 0, last = -1; at < mask.length; at++) {
    if (at % width === 0) last = -1;
    if (!mask[at]) continue;
    if (last >= 0 && at - last > 1 && at - last - 1 <= 2 * reach) closed.fill(1, last, at);
    last = at;
  }
  return closed;
}
