// Starts the app. If the signal drops while its scripts load, this loads the page again later.

const PAUSE_MILLISECONDS = 3000;

import("./main.js").catch(async (error) => {
  document.querySelector("main").className = "failed";
  if (!(error instanceof TypeError)) throw error; // only a TypeError can be a failed download
  // A page that fails again with a good signal has another fault, and must not reload for ever.
  let worthTrying = performance.getEntriesByType("navigation")[0]?.type !== "reload";
  for (;;) {
    const answer = await fetch("start.js", { cache: "no-store" }).catch(() => null);
    if (answer?.ok && worthTrying) return location.reload();
    worthTrying ||= !answer?.ok;
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MILLISECONDS));
  }
});
