// Gives each leaf its `measurement`, after its diagnosis is on show. That is null while the leaf
// waits, and missing in an earlier release's leaf, which is measured only if it is opened.

import { ask } from "../engine/ask.js";
import { engine } from "../engine/chosen.js";
import { pixelsOf, shrink } from "../photos.js";
import { annotate, getPhoto, listVisits } from "./store.js";

const MEASURED_PIXELS = 1_000_000;

const begun = new Map(); // promises, by leaf id
let worker;
let round = 0;

/** Why the diagnosis alone rules a figure out, or null. */
export function obstacle({ diagnosis: { verdict, cause, scene, candidates } }) {
  if (verdict === "not_rice") return "not_rice";
  if (scene === "plants" || scene === "panicle") return scene;
  return candidates.length || cause === "unfamiliar" ? null : "flawed";
}

export const waitingLeaves = (visits) =>
  visits.flatMap((visit) =>
    visit.leaves
      .filter((leaf) => leaf.measurement === null && visit.model.rice && !obstacle(leaf))
      .map((leaf) => ({ visit, leaf })),
  );

/** Resolves to the measurement, once it is stored and the event "measured" has told of it. */
export async function measurementOf(visit, leaf) {
  if (leaf.measurement) return leaf.measurement;
  if (!begun.has(leaf.id)) begun.set(leaf.id, measureAndStore(visit, leaf));
  return begun.get(leaf.id).catch((error) => {
    begun.delete(leaf.id);
    throw error;
  });
}

export const stopMeasuring = () => ++round;

/** Newest check first. After a failure, such as a lost signal, the rest wait for the next call. */
export async function measureWaiting(report = () => {}) {
  const mine = stopMeasuring();
  const waiting = waitingLeaves((await listVisits()).visits);
  for (const [done, { visit, leaf }] of waiting.entries()) {
    if (mine !== round) return;
    report(done, waiting.length);
    const failure = await measurementOf(visit, leaf).then(
      () => null,
      (error) => error,
    );
    if (failure?.key) return; // any other failure is this photo's own, as when it was deleted
  }
}

async function measureAndStore(visit, leaf) {
  const photo = await getPhoto(leaf);
  const bitmap = await createImageBitmap(photo);
  const image = pixelsOf(shrink(bitmap, MEASURED_PIXELS));
  bitmap.close();
  const map = await engine.outline(photo, image);
  worker ??= new Worker(new URL("../measuring/worker.js", import.meta.url), { type: "module" });
  const measurement = await ask(worker, { image, map }, [image.data.buffer]).catch((error) => {
    worker = undefined; // one whose scripts did not arrive would never answer
    throw error;
  });
  const note = (stored) => (stored.measurement = measurement);
  await annotate(({ id }) => id === leaf.id, note, visit.id);
  dispatchEvent(new CustomEvent("measured", { detail: { ...leaf, measurement } }));
  return measurement;
}
