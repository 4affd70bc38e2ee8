// The strip under the header: the download's progress, and whether the app works offline.

import { button, h, icon, put } from "../dom.js";
import { number, say } from "../words.js";

const strip = document.getElementById("status");
// Only this part is read aloud, so a screen reader is spared each step of a download.
const message = h("p", { role: "status" });
const extra = h("div");
put(strip, message, extra);

let shown, installer;

/** `action` is [catalogue key, function], for a button. */
export function showStatus(key, tone, action) {
  if (shown !== key) put(message, tone === "good" && icon("healthy"), say(key));
  shown = key;
  strip.className = tone;
  if (key === "ready_offline" && installer) action = ["install", install];
  put(extra, action && button(say(action[0]), action[1]));
}

/** Returns the function to which a download reports. Nothing shows until it does. */
export function showProgress(key) {
  const text = h("span");
  const bar = h("progress", { "aria-label": say("download_progress") });
  const megabytes = (bytes) =>
    number(bytes / 1e6, { minimumFractionDigits: 1, maximumFractionDigits: 1 });
  return (done, total) => {
    if (!bar.isConnected) {
      shown = undefined;
      put(message);
      strip.className = "news busy";
      put(extra, text, bar);
    }
    put(text, say(key, { done: megabytes(done), total: megabytes(total) }));
    Object.assign(bar, { max: total, value: done });
  };
}

function install() {
  installer.prompt();
  installer = undefined;
  put(extra);
}

addEventListener("beforeinstallprompt", (event) => {
  installer = event;
  if (shown === "ready_offline") showStatus(shown, "good");
});
