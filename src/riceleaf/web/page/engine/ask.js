// One question to a worker, which answers on the port that comes with it.

import { Problem } from "../words.js";

export function ask(worker, message, transfer = []) {
  const { port1, port2 } = new MessageChannel();
  const listening = new AbortController();
  return new Promise((resolve, reject) => {
    port1.onmessage = ({ data }) =>
      data.error ? reject(new Problem("cannot_run", {}, data.error)) : resolve(data);
    // An event without a message means that the worker's scripts did not arrive.
    const fail = ({ message }) =>
      reject(new Problem(message ? "cannot_run" : "download_failed", {}, message));
    worker.addEventListener("error", fail, { signal: listening.signal });
    worker.postMessage(message, [port2, ...transfer]);
  }).finally(() => {
    port1.close();
    listening.abort();
  });
}
