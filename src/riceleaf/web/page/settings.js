// What Python hands over: the model's labels and thresholds, the rules, and the catalogue.

const load = async (path) => (await fetch(path, { cache: "no-cache" })).json();

export const [settings, catalogue] = await Promise.all(["settings.json", "words.json"].map(load));
