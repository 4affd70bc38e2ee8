// A check's position: what it is and how good, or why there is none.

import { button, h, put } from "../dom.js";
import { ROUGH_METRES, attachPosition, locate, searches } from "../history/position.js";
import { changeVisit } from "../history/store.js";
import { say } from "../words.js";
import { statusLine } from "./fields.js";

/** The words for a position that is missing or rough, or else nothing. */
export function positionWarning({ position, unplaced }) {
  if (!position) return unplaced && say(unplaced);
  return position.metres > ROUGH_METRES && say("position_rough", position);
}

export function positionLine(visit) {
  const text = h("p", { role: "status" });
  const control = h("div");
  const [status, tell] = statusLine();
  const line = h("div", {}, text, control);

  function show(tone, words, ...buttons) {
    line.className = `position ${tone}`;
    put(text, words);
    put(control, buttons);
  }
  function showStored() {
    const { position } = visit;
    const warning = positionWarning(visit);
    const place = [position?.latitude, position?.longitude].map((n) => n?.toFixed(5)).join(", ");
    show(
      warning ? "warning" : position ? "good" : "",
      warning || (position && say("position", { place, ...position })),
      warning && button(say("try_again"), add, "link"),
      position || warning
        ? button(say(position ? "position_remove" : "position_skip"), remove, "link")
        : button(say("position_add"), add),
    );
  }
  async function awaitSearch() {
    show("news", say("position_waiting"));
    Object.assign(visit, await searches.get(visit.id));
    showStored();
  }
  function add() {
    attachPosition(visit.id, locate());
    awaitSearch();
  }
  async function remove() {
    searches.delete(visit.id);
    const none = { position: undefined, unplaced: undefined };
    tell(await changeVisit(visit.id, (stored) => Object.assign(stored, none)));
    Object.assign(visit, none);
    showStored();
  }

  if (!visit.position && searches.has(visit.id)) awaitSearch();
  else showStored();
  return [line, status];
}
