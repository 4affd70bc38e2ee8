// Dims the rest of a photo and outlines the hot part, as `diagnose --heatmaps` does.

const OUTLINE_COLOUR = [255, 0, 200]; // found on no leaf
const HOT = 128;
const DIMMED = 0.4;

export function drawHeatmap(canvas, grid) {
  const { width, height } = canvas;
  const heat = stretch(grid, width, height);
  const pen = canvas.getContext("2d");
  const image = pen.getImageData(0, 0, width, height);
  const reach = Math.ceil(Math.max(width, height) / 200);
  const cold = (x, y) =>
    x >= 0 && x < width && y >= 0 && y < height && heat[4 * (y * width + x)] < HOT;
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++, at += 4) {
      const rim =
        heat[at] >= HOT &&
        (cold(x - reach, y) || cold(x + reach, y) || cold(x, y - reach) || cold(x, y + reach));
      const light = DIMMED + (1 - DIMMED) * Math.min(1, heat[at] / HOT);
      for (let c = 0; c < 3; c++) {
        image.data[at + c] = rim ? OUTLINE_COLOUR[c] : image.data[at + c] * light;
      }
    }
  }
  pen.putImageData(image, 0, 0);
  return canvas;
}

/** RGBA bytes whose red is the heat. */
function stretch(grid, width, height) {
  const cells = Uint8ClampedArray.from(grid.flat().flatMap((heat) => [255 * heat, 0, 0, 255]));
  const small = context(grid[0].length, grid.length);
  small.putImageData(new ImageData(cells, grid[0].length), 0, 0);
  const large = Object.assign(context(width, height), { imageSmoothingQuality: "high" });
  large.drawImage(small.canvas, 0, 0, width, height);
  return large.getImageData(0, 0, width, height).data;
}

const context = (width, height) =>
  new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
