// The resize rule of docs/model-format.md. A canvas scales in its own way in each browser, enough
// to change answers. So it takes a photo down to a megapixel at most, and this filter does the rest.

/** The whole ImageData, stretched to `size` × `rows` RGB bytes. */
export function resize({ data, width, height }, size, rows = size) {
  const across = taps(width, size);
  const narrow = new Uint8Array(height * size * 3);
  for (let y = 0; y < height; y++) filter(across, data, y * width * 4, 4, narrow, y * size * 3, 3);
  const down = taps(height, rows);
  const small = new Uint8Array(rows * size * 3);
  for (let x = 0; x < size; x++) filter(down, narrow, x * 3, size * 3, small, x * 3, size * 3);
  return small;
}

/** For each output pixel, its first source pixel and a triangle of weights from there. */
function taps(length, size) {
  const scale = length / size;
  const radius = Math.max(scale, 1);
  return Array.from({ length: size }, (_, i) => {
    const centre = (i + 0.5) * scale;
    const first = Math.max(0, Math.round(centre - radius));
    const end = Math.min(length, Math.round(centre + radius));
    const weights = Float64Array.from({ length: end - first }, (_, k) =>
      Math.max(0, 1 - Math.abs(first + k + 0.5 - centre) / radius),
    );
    const sum = weights.reduce((a, b) => a + b);
    return { first, weights: weights.map((weight) => weight / sum) };
  });
}

/** Filter one row or column. The steps are the bytes from one of its pixels to the next. */
function filter(line, source, from, sourceStep, target, to, targetStep) {
  for (const { first, weights } of line) {
    let red = 0.5,
      green = 0.5,
      blue = 0.5; // halves round up
    for (let k = 0, at = from + first * sourceStep; k < weights.length; k++, at += sourceStep) {
      red += weights[k] * source[at];
      green += weights[k] * source[at + 1];
      blue += weights[k] * source[at + 2];
    }
    target[to] = red | 0;
    target[to + 1] = green | 0;
    target[to + 2] = blue | 0;
    to += targetStep;
  }
}
