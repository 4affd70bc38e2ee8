// A port of diagnosis/quality.py. tests/web/test_ports.py holds the two equal.

export function findFlaw({ width, height }, pixels, rules) {
  if (Math.min(width, height) < rules.min_side_pixels) return "tiny";
  const count = pixels.length / 3;
  const sums = [0, 0, 0];
  pixels.forEach((level, at) => (sums[at % 3] += level));
  const [red, green, blue] = sums.map((sum) => Math.fround(sum / count));

  function rare(test) {
    let found = 0;
    for (let at = 0; at < pixels.length; at += 3) {
      if (test(pixels[at], pixels[at + 1], pixels[at + 2])) found += 1;
    }
    return found / count < rules.min_share;
  }

  const { abs, max, min } = Math;
  if (rare((r, g, b) => max(r, g, b) > rules.dark_level)) return "dark";
  if (rare((r, g, b) => max(abs(r - red), abs(g - green), abs(b - blue)) > rules.contrast_level)) {
    return "blank";
  }
  if (rare((r, g, b) => max(r, g, b) - min(r, g, b) > rules.colour_level)) return "greyscale";
  return null;
}
