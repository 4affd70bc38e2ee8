// Keeps one whole release on the device. sw.js serves whatever the stored release.json lists,
// and that is replaced only once every new file is in, so a lost signal cannot break the app.

import { settings } from "../settings.js";
import { showProgress, showStatus } from "../views/status.js";
import { home, keyOf, obtain, store } from "./files.js";

const RELEASE = new URL("release.json", home).href;

/** If the model is not `running`, its failure stays on show unless there is an update. */
export async function keepOffline(running) {
  if (!store || !navigator.serviceWorker) {
    if (running) showStatus("needs_https", "warning");
    return;
  }
  // One tab at a time, or one could sweep away what another has just fetched.
  await navigator.locks.request(RELEASE, async () => {
    await report(running, false);
    await update(running).catch(() => {}); // no signal: tried again when there is one
    await report(running, true);
  });
}

async function report(running, final) {
  const held = await (await store.match(RELEASE))?.json();
  if (held && held.version !== settings.version) {
    showStatus("update_ready", "news", ["restart", () => location.reload()]);
  } else if (held && running) {
    showStatus("ready_offline", "good");
  } else if (final && running) {
    showStatus("not_stored", "warning", ["try_again", () => keepOffline(true)]);
  }
}

async function update(running) {
  await navigator.serviceWorker.register(new URL("sw.js", home));
  const signal = AbortSignal.timeout(30_000);
  const release = await (await fetch(RELEASE, { cache: "no-store", signal })).json();
  const current = release.version === settings.version;
  if (current && !running) return;
  const progress = showProgress(current ? "downloading" : "downloading_update");
  await obtain(release.files, running ? progress : () => {});

  const wanted = new Set(release.files.map(keyOf));
  const stored = (await store.keys()).map((request) => request.url);
  if (![...wanted].every((key) => stored.includes(key))) return; // no room for it
  await navigator.serviceWorker.ready;
  await store.put(RELEASE, new Response(JSON.stringify(release)));
  for (const key of stored) if (key !== RELEASE && !wanted.has(key)) await store.delete(key);
}
