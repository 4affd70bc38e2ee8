// Does a list of actions with the app's own modules, and exports whenever one of them says so.
// Each action is [kind, ...numbers from 0 to 1], and the numbers pick what it acts on.

async ({ actions, photos, plots, names }) => {
  const modules = ["store", "findings", "export", "rows", "tally", "copies"].map(
    (name) => `./history/${name}.js`,
  );
  modules.push("./engine/verdicts.js", "./photos.js", "./settings.js");
  const app = Object.assign({}, ...(await Promise.all(modules.map((path) => import(path)))));
  const { model, rules } = app.settings;
  const pick = (items, share) => items[Math.floor(share * items.length)];
  const text = async (blob) => btoa(String.fromCharCode(...new Uint8Array(await blob.arrayBuffer())));

  let now = Date.parse("2027-01-02T10:00:00Z");
  Date.now = () => now;
  await app.eraseAll();

  async function addPhoto(visit, which, kind, sureness) {
    const photo = new Blob([Uint8Array.from(atob(pick(photos, which)), (c) => c.charCodeAt(0))]);
    const top = pick(model.labels, (sureness * 10) % 1);
    const first = sureness < 0.5 ? 0.99 : 0.5;
    const shares = model.labels.map((label) => (label === top ? first : (1 - first) / 2));
    const judged = (familiarity, flaw) => app.judge(shares, familiarity, flaw, model, rules);
    const diagnosis = pick(
      [
        ...Array(5).fill(judged(1)),
        judged(-2),
        judged(1, "dark"),
        { ...judged(1), verdict: "unsure", label: null, cause: "too_far", diseased: true },
        { ...judged(1, "dark"), verdict: "unreadable", cause: "unreadable", confidence: null },
      ],
      kind,
    );
    const leaf = { id: app.newId(), time: now, utcOffset: 360, name: "a.jpg", diagnosis };
    Object.assign(leaf, { confirmed: "", changed: 0, exportedAs: [] });
    if (app.hasPhoto(leaf)) leaf.thumbnail = await app.thumbnail(photo);
    await app.addLeaf({ ...visit, model }, leaf, leaf.thumbnail && photo, []);
  }

  const files = [];
  async function send(plot, zipped) {
    const pack = zipped ? (...history) => app.asZip(...history, () => {}) : app.asTable;
    const blob = await app.exportHistory(plot ? [app.plotTag(plot)] : [], pack);
    const name = app.exportName(zipped ? "photos" : "history", plot, zipped ? "zip" : "csv");
    files.push([name, await text(blob)]);
  }

  for (const [kind, a, b, c, d] of actions) {
    now += 1000;
    const { visits } = await app.listVisits();
    const visit = pick(visits, a);
    const leaf = visit && pick(visit.leaves, b);
    const change = (edit) => app.changeVisit(visit.id, edit);
    if (kind === "check" || !visit) {
      await addPhoto({ id: app.newId(), plot: pick(plots, a), together: false }, b, c, d);
      continue;
    }
    await {
      add: () => addPhoto({ ...visit, together: d * 100 % 1 < 0.7 }, b, c, d),
      together: () => change((stored) => (stored.together = !stored.together)),
      move: () => change((stored) => (stored.plot = pick(plots, b))),
      place: () => change((stored) => (stored.position = { latitude: 24, longitude: 90, metres: 9 })),
      confirm: () =>
        app.hasPhoto(leaf) && app.changeLeaves(visit.id, [leaf], { confirmed: pick(names, c) }),
      answer() {
        const told = [{ spots: "pointed", halo: "no" }, { marks: "scrapes", insect: "folded" }];
        const answers = pick([...told, { marks: "none" }, { marks: "cannot_tell" }, null], c);
        return change((stored) => app.setAnswers(stored, leaf.id, answers));
      },
      delete: () => app.deleteLeaves(visit.id, ({ id }) => c < 0.3 || id === leaf.id),
      clock: () => (now += (b < 0.5 ? -30 : 30) * 3_600_000),
      export: () => send(b < 0.5 ? visit.plot : "", c < 0.5),
    }[kind]();
  }
  await send("", false);
  await send("", true);

  const { visits } = await app.listVisits();
  const tallies = [...new Set(visits.map(({ plot }) => plot))].map((plot) => {
    const counts = app.tally(visits.filter((visit) => visit.plot === plot));
    return [plot, { ...counts, causes: Object.fromEntries(counts.causes) }];
  });
  return { files, tallies };
};
