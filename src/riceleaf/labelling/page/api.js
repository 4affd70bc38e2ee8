// Requests to the `label` command. A failure is an Error whose message can be shown.

async function call(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  const response = await fetch(path, body && { ...post, body: JSON.stringify(body) }).catch(() => {
    throw new Error("riceleaf does not answer. Start the command again, and open its address.");
  });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.detail ?? `riceleaf failed (${response.status}).`);
  return answer;
}

export const SKIPPED = "";
export const inWords = (label) => label.replaceAll("_", " ");
export const photos = (count) => `${count.toLocaleString("en")} photo${count === 1 ? "" : "s"}`;
/** Rounded as in the report, so that both show one score. */
export const percent = (share) =>
  `${(100 * share).toLocaleString("en", { maximumFractionDigits: 0, roundingMode: "halfEven" })}%`;

export const getStatus = () => call("status");
/** The photos to label next, or with `{ label }` those that have it, or `{ like }` a class. */
export const getTiles = (view) => call(`photos?${new URLSearchParams(view)}`);
/** `was` holds the labels that the page shows. If one is out of date, nothing is saved. */
export const saveLabels = (labels, was) => call("labels", { labels, was });
export const addClass = (name) => call("classes", { name });
export const writeModel = (dropOthers) => call("model", { drop_others: dropOthers });
