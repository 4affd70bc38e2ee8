// The page of desks: the recent ones, and a new one.

import { call } from "./api.js";
import { button, h, put } from "./dom.js";
import { $ } from "./parts.js";

const complain = ({ message }) => ($("#trouble").textContent = message);
const open = (name) => call("desks", { name }).then((address) => location.assign(address), complain);

function item({ name, folder, changed }) {
  const facts = h("span", { class: "small" }, `${folder} · last changed on ${changed}`);
  return h(
    "li",
    {},
    button([h("span", {}, name), facts], () => open(folder)),
  );
}

$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  open($("#name").value);
});
addEventListener("pageshow", () =>
  call("desks").then(({ desks, home }) => {
    $("#home").textContent = home;
    $("#recent").hidden = !desks.length;
    put($("#desks"), desks.map(item));
  }, complain),
);
