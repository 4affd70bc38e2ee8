// The history, in IndexedDB. This is users' data: to change its shape, append to UPGRADES.
//
// visits: { id, time, plot, together, model, leaves }
//   leaf: { id, time, name, diagnosis, heatmap, thumbnail, confirmed }
// photos: JPEG bytes by leaf id, apart so that listing the history does not load them

const UPGRADES = [
  (database) => {
    database.createObjectStore("visits", { keyPath: "id" });
    database.createObjectStore("photos");
  },
];
// Apps in different folders of one host keep separate histories.
const NAME = `riceleaf ${new URL("..", import.meta.url).pathname}`;

// What the device refuses to store lives here until the page closes, so answers still show.
const unsaved = { visits: new Map(), photos: new Map() };
let opening;

export const isSaved = (visit) => !unsaved.visits.has(visit.id);

export const newId = () =>
  [...crypto.getRandomValues(new Uint32Array(2))]
    .map((n) => n.toString(36).padStart(7, "0"))
    .join("");

export const getVisit = async (id) =>
  unsaved.visits.get(id) ?? transact("readonly", ({ visits }) => visits.get(id)).catch(() => null);

export async function getPhoto({ id }) {
  const bytes =
    unsaved.photos.get(id) ?? (await transact("readonly", ({ photos }) => photos.get(id)));
  return bytes && new Blob([bytes], { type: "image/jpeg" });
}

/** Newest first. `complete` is false if the stored ones could not be read. */
export async function listVisits() {
  const stored = await transact("readonly", ({ visits }) => visits.getAll()).catch(() => null);
  const visits = [...(stored ?? []).filter(isSaved), ...unsaved.visits.values()];
  return { visits: visits.sort((a, b) => b.time - a.time), complete: Boolean(stored) };
}

/** Starts the visit if it is new. */
export async function addLeaf(start, leaf, photo, together) {
  // Bytes, since Safari's private windows refuse blobs.
  if (photo) unsaved.photos.set(leaf.id, await photo.arrayBuffer());
  const add = (visit) => {
    visit.leaves.push(leaf);
    visit.together ||= together;
  };
  await changeVisit(start.id, add, { ...start, time: leaf.time, together, leaves: [] });
  navigator.storage?.persist?.(); // or the browser may clear the history when space runs low
}

/** Reads and writes in one transaction, so that two tabs lose none of each other's edits. */
export async function changeVisit(id, change, fresh) {
  const changed = (stored) => {
    const visit = structuredClone(unsaved.visits.get(id) ?? stored ?? fresh);
    if (visit) change(visit);
    return visit;
  };
  let visit;
  try {
    await transact("readwrite", ({ visits, photos }) => {
      visits.get(id).onsuccess = ({ target }) => {
        visit = changed(target.result);
        if (!visit) return;
        visits.put(visit);
        for (const leaf of visit.leaves) {
          if (unsaved.photos.has(leaf.id)) photos.put(unsaved.photos.get(leaf.id), leaf.id);
        }
      };
    });
    if (visit) forget(visit);
  } catch {
    visit ??= changed(await getVisit(id));
    if (visit) unsaved.visits.set(id, visit);
  }
}

export async function deleteVisit(visit) {
  forget(visit);
  await transact("readwrite", ({ visits, photos }) => {
    visits.get(visit.id).onsuccess = ({ target }) => {
      for (const leaf of target.result?.leaves ?? []) photos.delete(leaf.id);
      visits.delete(visit.id);
    };
  });
}

export async function eraseAll() {
  for (const map of Object.values(unsaved)) map.clear();
  await transact("readwrite", (stores) => Object.values(stores).forEach((store) => store.clear()));
}

function forget(visit) {
  unsaved.visits.delete(visit.id);
  for (const leaf of visit.leaves) unsaved.photos.delete(leaf.id);
}

/** Resolves, once the transaction has committed, to the result of the request that `use` returns. */
async function transact(mode, use) {
  opening ??= open();
  const database = await opening.catch((error) => {
    opening = undefined;
    throw error;
  });
  const transaction = database.transaction(["visits", "photos"], mode, { durability: "strict" });
  const [visits, photos] = ["visits", "photos"].map((name) => transaction.objectStore(name));
  const request = use({ visits, photos });
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request?.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

/** A history that a newer app has upgraded fails to open, and so is left untouched. */
function open() {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open(NAME, UPGRADES.length);
    request.onupgradeneeded = ({ oldVersion }) => {
      for (const upgrade of UPGRADES.slice(oldVersion))
        upgrade(request.result, request.transaction);
    };
    request.onerror = () => reject(request.error);
    request.onsuccess = () => {
      const database = request.result;
      database.onversionchange = database.onclose = () => {
        database.close();
        opening = undefined;
      };
      resolve(database);
    };
  });
}
