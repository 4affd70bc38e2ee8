// Where a check was made. The device is asked only after the user has turned positions on.

import { changeVisit } from "./store.js";

const PATIENCE_MILLISECONDS = 60_000; // with no signal, satellites alone are slow
export const ROUGH_METRES = 100; // beyond this, a position may lie in another field

/** The latest search of each visit, by its id. Each resolves as `locate` does. */
export const searches = new Map();

/** Resolves to { position: { latitude, longitude, metres } }, or to { unplaced: catalogue key }. */
export function locate() {
  if (!isSecureContext) return Promise.resolve({ unplaced: "position_needs_https" });
  return new Promise((resolve, reject) => {
    const options = { enableHighAccuracy: true, timeout: PATIENCE_MILLISECONDS };
    navigator.geolocation.getCurrentPosition(resolve, reject, options);
  }).then(
    ({ coords: { latitude, longitude, accuracy } }) => ({
      position: { latitude, longitude, metres: Math.ceil(accuracy) },
    }),
    ({ code }) => ({
      unplaced: { 1: "position_refused", 3: "position_slow" }[code] ?? "position_failed",
    }),
  );
}

/** Saves a position, or the reason for its lack, once it arrives. The answer does not wait. */
export function attachPosition(id, arriving) {
  const search = arriving.then(async (found) => {
    await changeVisit(id, (visit) => Object.assign(visit, { unplaced: undefined }, found));
    return found;
  });
  searches.set(id, search);
}
