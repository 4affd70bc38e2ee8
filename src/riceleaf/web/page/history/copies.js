// Finds the repeated photos and bursts of each day, so that they count once.

import { fingerprint, isBurst, isCopy } from "../engine/fingerprint.js";
import { dayOf } from "./rows.js";
import { annotate, listVisits } from "./store.js";

const BURST_REACH = 2; // how many photos before it a shot is compared with

let marking = Promise.resolve();

/** Gives each new photo its fingerprint, and `copyOf` if it repeats an earlier one. */
export const markCopies = () => (marking = marking.then(mark, mark));

async function mark() {
  const { visits } = await listVisits();
  const leaves = visits.flatMap((visit) => visit.leaves).filter((leaf) => leaf.thumbnail);
  // Photos that have been compared come first, so a mark never changes.
  leaves.sort((a, b) => !a.fingerprint - !b.fingerprint || a.time - b.time);
  const days = new Map();
  const marks = new Map();
  for (const leaf of leaves) {
    const day = dayOf(leaf);
    if (!days.has(day)) days.set(day, []);
    if (!leaf.fingerprint) {
      const found = await compare(leaf, days.get(day)).catch(() => null);
      if (!found) continue; // a damaged thumbnail must not stop the export
      marks.set(leaf.id, found);
    }
    days.get(day).push({ ...leaf, ...marks.get(leaf.id) });
  }
  if (!marks.size) return;
  const isNew = (leaf) => marks.has(leaf.id) && !leaf.fingerprint;
  await annotate(isNew, (leaf) => Object.assign(leaf, marks.get(leaf.id)));
}

async function compare({ thumbnail }, earlier) {
  const print = await fingerprint(thumbnail);
  let first = earlier.find((other) => isCopy(print, other.fingerprint));
  for (const other of earlier.slice(-BURST_REACH)) {
    if (!first && (await isBurst({ thumbnail, fingerprint: print }, other))) first = other;
  }
  return { fingerprint: print, copyOf: first && (first.copyOf ?? first.id) };
}
