// The app's files on the device, each stored under its checksum. An update therefore fetches
// only what changed.

export const home = new URL("..", import.meta.url);
export const keyOf = ({ path, sha256 }) => new URL(`${path}?${sha256}`, home).href;

/** Undefined over plain HTTP, and where the browser blocks storage. sw.js opens the same one. */
export const store = await globalThis.caches?.open(`riceleaf ${home}`).catch(() => undefined);

const STALL_MILLISECONDS = 60_000;
const begun = new Map(); // the chunks of downloads that broke off, by key

/** A blob for each file, stored if there is room. `report` hears of the bytes downloaded. */
export async function obtain(files, report) {
  const held = await Promise.all(files.map((file) => store?.match(keyOf(file))));
  const total = files.reduce((sum, file, i) => sum + (held[i] ? 0 : file.bytes), 0);
  let done = 0;
  const count = (bytes) => report((done += bytes), total);
  const blobs = [];
  for (const [i, file] of files.entries()) blobs.push(await (held[i]?.blob() ?? keep(file, count)));
  return blobs;
}

async function keep(file, count) {
  const blob = new Blob(await download(keyOf(file), count), { type: file.type });
  if (!(await intact(blob, file))) throw new Error(`${file.path}: SHA-256`);
  await store?.put(keyOf(file), new Response(blob)).catch(() => {});
  return blob;
}

/** Goes on from where an earlier attempt broke off, if the host allows. */
async function download(url, count) {
  const earlier = new Blob(begun.get(url));
  const headers = earlier.size ? { Range: `bytes=${earlier.size}-` } : {};
  // A weak signal tends to hang, not to fail.
  const stalled = new AbortController();
  const watch = () => setTimeout(() => stalled.abort(), STALL_MILLISECONDS);
  let timer = watch();
  try {
    const response = await fetch(url, { cache: "no-store", headers, signal: stalled.signal });
    begun.delete(url);
    if (!response.ok) throw new Error(`${new URL(url).pathname}: HTTP ${response.status}`);
    const chunks = response.status === 206 ? [earlier] : [];
    begun.set(url, chunks);
    count(new Blob(chunks).size);
    const reader = response.body.getReader();
    for (let chunk; (chunk = (await reader.read()).value);) {
      clearTimeout(timer);
      timer = watch();
      chunks.push(chunk);
      count(chunk.length);
    }
    begun.delete(url);
    return chunks;
  } finally {
    clearTimeout(timer);
  }
}

async function intact(blob, file) {
  if (file.type === "text/html") return true; // some hosts rewrite pages as they serve them
  if (!crypto.subtle) return blob.size === file.bytes;
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", await blob.arrayBuffer()));
  return [...digest].map((byte) => byte.toString(16).padStart(2, "0")).join("") === file.sha256;
}
