// The engine of `riceleaf site`: the model runs in a worker on this device.

import { obtain } from "../offline/files.js";
import { keepOffline } from "../offline/release.js";
import { keptCopy, openPhoto } from "../photos.js";
import { settings } from "../settings.js";
import { showProgress, showStatus } from "../views/status.js";
import { Problem } from "../words.js";

const HOUR = 3_600_000;
let starting, prepared;

/** Resolves to the worker. After a failure, the next call starts afresh. */
export function ready() {
  starting ??= start().catch((error) => {
    starting = undefined;
    showStatus(error.key ?? "failed", "warning", ["try_again", prepare]);
    throw error;
  });
  return starting;
}

export async function examine(file) {
  const worker = await ready();
  const bitmap = await openPhoto(file);
  const photo = await keptCopy(bitmap);
  return { ...(await ask(worker, { bitmap }, [bitmap])), photo };
}

async function start() {
  showStatus("starting", "news");
  const blobs = await obtain(settings.downloads, showProgress("downloading")).catch((error) => {
    throw new Problem("download_failed", {}, error.message);
  });
  const [network, runtime] = await Promise.all(blobs.map((blob) => blob.arrayBuffer()));
  const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  try {
    await ask(worker, { start: { network, runtime, settings } }, [network, runtime]);
  } catch (error) {
    worker.terminate();
    throw error;
  }
  return worker;
}

function ask(worker, message, transfer) {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve, reject) => {
    const fail = (detail) => reject(new Problem("cannot_run", {}, detail));
    port1.onmessage = ({ data }) => (data.error ? fail(data.error) : resolve(data));
    worker.onerror = (event) => fail(event.message);
    worker.postMessage(message, [port2, ...transfer]);
  }).finally(() => port1.close());
}

// A release that does not start must still be able to update to one that does.
function prepare() {
  prepared = Date.now();
  ready().then(
    () => keepOffline(true),
    () => keepOffline(false),
  );
}

prepare();
addEventListener("online", prepare);
// An installed app stays open for days.
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && Date.now() - prepared > HOUR) prepare();
});
