// The app's files on the device, each stored under its checksum. An update therefore fetches
// only what changed, and a broken download keeps the files that it finished.

export const home = new URL("..", import.meta.url);
export const keyOf = ({ path, sha256 }) => new URL(`${path}?${sha256}`, home).href;

/** Undefined over plain HTTP, and where the browser blocks storage. sw.js opens the same one. */
export const store = await globalThis.caches?.open(`riceleaf ${home}`).catch(() => undefined);

const STALL_MILLISECONDS = 60_000;

/** A blob for each file, stored if there is room. `report` hears of the bytes downloaded. */
export async function obtain(files, report) {
  const held = await Promise.all(files.map((file) => store?.match(keyOf(file))));
  const total = files.reduce((sum, file, i) => sum + (held[i] ? 0 : file.bytes), 0);
  let done = 0;
  const blobs = [];
  for (const [i, file] of files.entries()) {
    blobs.push(await (held[i]?.blob() ?? download(file, (bytes) => report((done += bytes), total))));
  }
  return blobs;
}

async function download(file, count) {
  // A weak signal tends to hang, not to fail.
  const stalled = new AbortController();
  const watch = () => setTimeout(() => stalled.abort(), STALL_MILLISECONDS);
  let timer = watch();
  const chunks = [];
  try {
    const response = await fetch(keyOf(file), { cache: "no-store", signal: stalled.signal });
    if (!response.ok) throw new Error(`${file.path}: HTTP ${response.status}`);
    const reader = response.body.getReader();
    for (let chunk; (chunk = (await reader.read()).value); ) {
      clearTimeout(timer);
      timer = watch();
      chunks.push(chunk);
      count(chunk.length);
    }
  } finally {
    clearTimeout(timer);
  }
  const blob = new Blob(chunks, { type: file.type });
  if (!(await intact(blob, file))) throw new Error(`${file.path}: SHA-256`);
  await store?.put(keyOf(file), new Response(blob)).catch(() => {});
  return blob;
}

async function intact(blob, file) {
  if (file.type === "text/html") return true; // some hosts rewrite pages as they serve them
  if (!crypto.subtle) return blob.size === file.bytes;
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", await blob.arrayBuffer()));
  return [...digest].map((byte) => byte.toString(16).padStart(2, "0")).join("") === file.sha256;
}
