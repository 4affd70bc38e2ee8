// Tells from two thumbnails whether they show one photo, or one burst of shots. To join different
// leaves is worse than to miss a copy, so both rules are strict.

import { pixelsOf, shrink } from "../photos.js";
import { resize } from "./resize.js";

const [SIDE, WAVES, GRID] = [64, 16, 16];
const MAX_DIFFERING_SIGNS = 32; // of 256
const MAX_COLOUR_GAP = 10; // of 255, in every cell and channel

const [BLOCK, REACH] = [13, 6]; // pixels of SIDE: four blocks a side, with room to shift
const MIN_LIKENESS = 0.7;
const NOISE = 20; // a variance of grey levels. Blocks as plain as this cannot match.
const MIN_GREEN_SHARE = 0.5;

const range = (length) => [...Array(length).keys()];
const COSINES = range(WAVES).map((wave) =>
  range(SIDE).map((at) => Math.cos((Math.PI * (at + 0.5) * wave) / SIDE)),
);

function dot(one, other) {
  let sum = 0;
  for (let i = 0; i < one.length; i++) sum += one[i] * other[i];
  return sum;
}

/** Resolves to { colours, lines }: a small RGB grid, and lines of grey levels. */
async function open(thumbnail) {
  const picture = Object.assign(new Image(), { src: thumbnail });
  await new Promise((resolve, reject) => ([picture.onload, picture.onerror] = [resolve, reject]));
  const image = pixelsOf(shrink(picture, Infinity));
  const rgb = resize(image, SIDE);
  const grey = (at) => 0.299 * rgb[3 * at] + 0.587 * rgb[3 * at + 1] + 0.114 * rgb[3 * at + 2];
  const lines = range(SIDE).map((y) => range(SIDE).map((x) => grey(y * SIDE + x)));
  return { colours: resize(image, GRID), lines };
}

/**
 * Colours on a grid, and the signs of the lowest cosine waves, as in dataset/perceptual_hash.py.
 * Signs weigh faint marks as much as the outline, which tells one leaf on paper from the next.
 */
export async function fingerprint(thumbnail) {
  const { colours, lines } = await open(thumbnail);
  const across = COSINES.map((wave) => lines.map((line) => dot(line, wave)));
  const waves = COSINES.flatMap((wave) => across.map((column) => dot(column, wave)));
  return { colours, signs: Uint8Array.from(waves, (size) => size > 0.1) };
}

/** The same photo, perhaps resized or recompressed. Takes two fingerprints. */
export const isCopy = (one, other) =>
  one.colours.every((level, i) => Math.abs(level - other.colours[i]) <= MAX_COLOUR_GAP) &&
  one.signs.filter((sign, i) => sign !== other.signs[i]).length <= MAX_DIFFERING_SIGNS;

/**
 * The same plants, with the camera moved a little: every block of one is found nearby in the other.
 * Takes two { thumbnail, fingerprint }. Only scenes full of plants qualify, since different leaves
 * laid on one sheet or bench can pass this test.
 */
export async function isBurst(...shots) {
  if (!shots.every((shot) => greenShare(shot.fingerprint) >= MIN_GREEN_SHARE)) return false;
  const [one, other] = await Promise.all(shots.map(({ thumbnail }) => open(thumbnail)));
  const shifts = range(2 * REACH + 1);
  function isFound(y, x) {
    const wanted = block(one, y + REACH, x + REACH);
    const matches = (dy, dx) => likeness(wanted, block(other, y + dy, x + dx)) >= MIN_LIKENESS;
    return shifts.some((dy) => shifts.some((dx) => matches(dy, dx)));
  }
  return range(16).every((i) => isFound(BLOCK * Math.floor(i / 4), BLOCK * (i % 4)));
}

function greenShare({ colours }) {
  // Yellow leaves pass too, but not paper or wood.
  const isGreen = (at) => colours[at + 1] > Math.max(colours[at] - 10, colours[at + 2] + 20);
  return range(GRID ** 2).filter((cell) => isGreen(3 * cell)).length / GRID ** 2;
}

/** A square of grey levels, less their mean. */
function block({ lines }, top, left) {
  const levels = Float32Array.from(
    [].concat(...lines.slice(top, top + BLOCK).map((line) => line.slice(left, left + BLOCK))),
  );
  const mean = levels.reduce((sum, level) => sum + level) / levels.length;
  return levels.map((level) => level - mean);
}

/** Near 1 for equal blocks with much detail, and near 0 for unrelated or plain ones. */
const likeness = (one, other) =>
  (2 * dot(one, other)) / (dot(one, one) + dot(other, other) + NOISE * one.length);
