// What Python hands over: the model's labels and thresholds, the rules, the key and the languages.
// Also what the user has chosen on this device.

export const load = async (path) => (await fetch(path, { cache: "no-cache" })).json();

export const settings = await load("settings.json");

/** Apps in different folders of one host keep separate histories and choices. */
export const STORAGE_NAME = `riceleaf ${new URL(".", import.meta.url).pathname}`;

export const choices = {};
storedChoices();

/** The choices, with those that other tabs have made. */
export function storedChoices() {
  try {
    Object.assign(choices, JSON.parse(localStorage.getItem(STORAGE_NAME)));
  } catch {} // storage is blocked
  return choices;
}

export function choose(changes) {
  Object.assign(storedChoices(), changes);
  try {
    localStorage.setItem(STORAGE_NAME, JSON.stringify(choices));
  } catch {} // then the choice lasts until the page closes
}
