// Runs the model off the main thread, so that the page stays responsive on a slow phone.

import * as ort from "../runtime/ort.js";
import { findFlaw } from "./quality.js";
import { resize } from "./resize.js";
import { judge } from "./verdicts.js";

let session, model, rules;
let queue = Promise.resolve(); // a session takes one run at a time

onmessage = ({ data, ports: [reply] }) => {
  queue = queue
    .then(() => (data.start ? start(data.start) : examine(data.image)))
    .catch((error) => ({ error: String(error) }))
    .then((answer) => reply.postMessage(answer));
};

async function start({ network, runtime, settings }) {
  ({ model, rules } = settings);
  // More threads would need headers that plain static hosts do not send.
  Object.assign(ort.env.wasm, { wasmBinary: await unpack(runtime), numThreads: 1 });
  session = await ort.InferenceSession.create(await unpack(network), { logSeverityLevel: 3 });
  return {};
}

/** site.py compresses a large file, and cuts it into parts. */
const unpack = (parts) =>
  new Response(new Blob(parts).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();

async function examine(image) {
  const { size } = model.resize;
  const pixels = resize(image, size);
  const coarse = size <= rules.flaw_size ? pixels : resize(image, rules.flaw_size);
  const flaw = findFlaw(image, coarse, rules);
  const { probabilities, familiarity, heatmap, signs, scenes } = await session.run({
    pixels: new ort.Tensor("uint8", pixels, [1, size, size, 3]),
  });
  const [classes, ...seen] = [probabilities, signs, scenes].map((one) => [...(one?.data ?? [])]);
  return {
    diagnosis: judge(classes, familiarity.data[0], flaw, model, rules, ...seen),
    heatmap: heatmap ? rows(heatmap) : null,
  };
}

const rows = ({ data, dims: [, count, width] }) =>
  Array.from({ length: count }, (_, row) => [...data.subarray(row * width, (row + 1) * width)]);
