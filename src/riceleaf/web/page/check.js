// Photos in, a saved visit out, behind a dialog that shows the progress.

import { button, go, h, put } from "./dom.js";
import { addLeaf, newId } from "./history/store.js";
import { thumbnail } from "./photos.js";
import { settings } from "./settings.js";
import { Problem, Unreadable, number, say } from "./words.js";

// An engine has `ready()`, and `examine(file, signal)` for { diagnosis, heatmap, photo }.
const engine = await import(`./engine/${settings.engine}.js`);
const dialog = h("dialog", { "aria-labelledby": "dialog-title" });
document.body.append(dialog);

/** `into` is `{ plot }` for a new visit, or `{ id }` to add leaves to an earlier one. */
export function check(files, into) {
  if (dialog.open || !files.length) return;
  const visit = { id: into.id ?? newId(), plot: into.plot ?? "", model: settings.model };
  const stopper = new AbortController();
  const { signal } = stopper;
  const title = h("h2", { id: "dialog-title", "aria-live": "polite" });
  const body = h("div", { class: "stack", "aria-live": "polite" });
  let done = 0;

  async function work() {
    try {
      while (done < files.length && !signal.aborted) {
        const place = { number: number(done + 1), count: number(files.length) };
        put(title, say(files.length > 1 ? "checking" : "checking_one", place));
        put(body, h("p", {}, say("waiting_for_model")));
        await engine.ready();
        signal.throwIfAborted();
        const value = files.length > 1 && done;
        put(body, h("progress", { max: files.length, value, "aria-labelledby": title.id }));
        const { leaf, photo } = await examine(files[done], signal);
        signal.throwIfAborted();
        await addLeaf(visit, leaf, photo, Boolean(into.id));
        done += 1;
      }
      if (!signal.aborted) dialog.close();
    } catch (error) {
      if (signal.aborted) return;
      const known = error instanceof Problem;
      const detail = known ? error.detail : String(error);
      const again = button(say("try_again"), work, "primary");
      put(title, known ? error.message : say("failed"));
      put(body, detail && h("p", { class: "small", lang: "en" }, detail), again);
      again.focus();
    }
  }

  dialog.onclose = () => {
    stopper.abort();
    if (done) go(`#/visit/${visit.id}`);
  };
  put(
    dialog,
    h(
      "div",
      { class: "stack" },
      title,
      body,
      button(say("stop"), () => dialog.close()),
    ),
  );
  dialog.showModal();
  work();
}

async function examine(file, signal) {
  const leaf = { id: newId(), time: Date.now(), name: file.name, confirmed: "" };
  try {
    const { photo, ...findings } = await engine.examine(file, signal);
    return { leaf: { ...leaf, ...findings, thumbnail: await thumbnail(photo) }, photo };
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    const diagnosis = {
      verdict: "unreadable",
      cause: "unreadable",
      label: null,
      confidence: null,
      candidates: [],
      probabilities: {},
      problem: { key: error.key, values: error.values, detail: error.detail },
    };
    return { leaf: { ...leaf, diagnosis } };
  }
}
