// How many of each plot's photos show what.

import { h, section } from "../dom.js";
import { tally } from "../history/tally.js";
import { settings } from "../settings.js";
import { capital, nameOf, number, say } from "../words.js";

export function tallies(visits) {
  const byPlot = new Map(visits.map(({ plot }) => [plot, []]));
  for (const visit of visits) byPlot.get(visit.plot).push(visit);
  return section(
    say("tally_title"),
    [...byPlot].map(([plot, ofPlot]) => card(plot, tally(ofPlot), byPlot.size === 1)),
    h("p", { class: "small" }, say("tally_hint")),
  );
}

function card(plot, counts, open) {
  const { photos, diseased, causes, unsure, healthy, undecided, copies, leftOut } = counts;
  const lines = [
    ...[...causes]
      .sort((a, b) => b[1] - a[1])
      .map(([cause, count]) => [capital(nameOf(cause, settings.model)), count]),
    [say("title_diseased"), unsure],
    [say("tally_healthy"), healthy],
    [say("tally_undecided"), undecided],
  ];
  const line = ([name, count]) =>
    count && h("tr", {}, h("th", { scope: "row" }, name), h("td", {}, number(count)));
  return (
    photos &&
    h(
      "details",
      { class: "tally", open },
      h(
        "summary",
        {},
        h("bdi", {}, plot || say("no_plot")),
        h("span", { class: "small" }, say("tally_line", { number: diseased, count: photos })),
        // Or "0 of 20 diseased" would read as a clean plot.
        undecided &&
          h("span", { class: "small" }, `${say("tally_undecided")}: ${number(undecided)}`),
      ),
      h("table", {}, h("tbody", {}, lines.map(line))),
      copies && h("p", { class: "small" }, say("tally_copies", { count: copies })),
      leftOut && h("p", { class: "small" }, say("tally_left_out", { count: leftOut })),
    )
  );
}
