// What the desk holds now. It is fetched every second, as another tab or a job may change it.

import { call } from "./api.js";

const POLL_MS = 1000;

export let view = "";
export let status = null;
export let trouble = ""; // a lasting cause, which is shown only while it lasts
let refreshes = 0;
let nextPoll = null;

/** Fires `status` on the window, also after a failure. */
export async function refresh() {
  const turn = ++refreshes;
  clearTimeout(nextPoll);
  const latest = await call(view === "label" ? "status" : "overview").catch((error) => error);
  if (turn !== refreshes) return;
  nextPoll = setTimeout(() => document.hidden || refresh(), POLL_MS);
  trouble = (latest instanceof Error ? latest.message : latest.failure) ?? "";
  if (!(latest instanceof Error)) status = latest;
  dispatchEvent(new Event("status"));
}

/** Fires `view` on the window. */
export function enter(name) {
  view = name;
  dispatchEvent(new Event("view"));
  refresh();
}

/** `listener` is called with each status, while one of these views is shown. */
export const watch = (views, listener) =>
  addEventListener("status", () => status && views.includes(view) && listener(status));

document.addEventListener("visibilitychange", () => document.hidden || refresh());
