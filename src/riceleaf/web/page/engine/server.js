// The engine of `riceleaf serve`: each photo goes to the HTTP API.

import { keptCopy, openPhoto } from "../photos.js";
import { settings } from "../settings.js";
import { Problem, Unreadable } from "../words.js";

const ATTEMPTS = 5;
const { photo_bytes, photo_pixels } = settings.limits;

export async function ready() {}

export async function examine(file, signal) {
  let photo;
  let upload = file; // the original, so that the answer is the one that the command gives
  try {
    const bitmap = await openPhoto(file);
    photo = await keptCopy(bitmap);
    if (file.size > photo_bytes || bitmap.width * bitmap.height > photo_pixels) upload = photo;
    bitmap.close();
  } catch (error) {
    // The server reads formats that browsers do not, and sends back a picture to show.
    if (error.key !== "unreadable_format") throw error;
  }
  if (upload.size > photo_bytes)
    throw new Unreadable("unreadable_bytes", { limit: photo_bytes / 1e6 });

  const { heatmap, preview, path, reason, model, ...diagnosis } = await post(
    upload,
    !photo,
    signal,
  );
  if (diagnosis.verdict === "unreadable") throw new Unreadable("unreadable_server", {}, reason);
  // The server was restarted with another model, whose labels this page does not have.
  if (model !== settings.model.name) throw new Problem("model_changed");
  return { diagnosis, heatmap, photo: photo ?? fromDataUrl(preview) };
}

async function post(upload, preview, signal) {
  const body = new FormData();
  body.append("photos", upload, "photo");
  const url = `v1/diagnose?heatmap=true&cause=true&preview=${preview}`;
  for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
    const response = await fetch(url, { method: "POST", body, signal }).catch(() => {
      throw new Problem("server_away");
    });
    const answer = await response.json().catch(() => ({}));
    if (response.ok && answer.length) return answer[0];
    if (response.status === 413) throw new Unreadable("unreadable_server", {}, answer.detail);
    if (response.status !== 503) throw new Problem("server_away", {}, answer.detail);
    await new Promise((resolve) => setTimeout(resolve, attempt * 500));
  }
  throw new Problem("server_busy");
}

function fromDataUrl(url) {
  const bytes = Uint8Array.from(atob(url.split(",")[1]), (letter) => letter.charCodeAt(0));
  return new Blob([bytes], { type: "image/jpeg" });
}
