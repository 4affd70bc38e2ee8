// A port of diagnosis/verdicts.py. tests/web/test_ports.py holds the two equal.
// Rankings are lists of [label, probability]: an object would reorder labels like "1" and "2".

export function judge(probabilities, familiarity, flaw, model, rules) {
  const ranked = rank(probabilities, model);
  if (flaw) return record(flaw, [], ranked);
  if (familiarity < model.thresholds.rice) return record("not_rice", [], ranked);
  if (familiarity < model.thresholds.familiar) return record("unfamiliar", [], ranked);
  return record(...decide(ranked, model, rules), ranked);
}

export function judgeTogether(leaves, model, rules) {
  const usable = leaves.filter((leaf) => leaf.candidates.length);
  if (!usable.length) return leaves.find((leaf) => leaf.verdict !== "unreadable") ?? leaves[0];
  const sick = usable.filter((leaf) => !model.healthy.includes(leaf.candidates[0]));
  const telling = sick.length ? sick : usable;
  const mean = model.labels.map(
    (label) => telling.reduce((sum, leaf) => sum + leaf.probabilities[label], 0) / telling.length,
  );
  const ranked = rank(mean, model);
  const rulesOut = (one, other) =>
    telling.some(
      ({ candidates: [first], label, probabilities }) =>
        first === one && (label || rules.clear_odds * probabilities[other] <= probabilities[one]),
    );
  const clashes = (one) =>
    model.labels.some((other) => other !== one && rulesOut(one, other) && rulesOut(other, one));
  const different = ranked.map(([label]) => label).filter(clashes);
  if (different.length) return record("mixed", different.slice(0, rules.max_candidates), ranked);
  return record(...decide(ranked, model, rules), ranked);
}

function rank(probabilities, model) {
  return model.labels
    .map((label, i) => [label, probabilities[i]])
    .sort((a, b) => b[1] - a[1])
    .map(([label, probability]) => [label, Number(probability.toFixed(6))]);
}

function decide(ranked, model, rules) {
  const [first, confidence] = ranked[0];
  const { diagnose, candidate_mass } = model.thresholds;
  const tested = Object.hasOwn(diagnose, first);
  if (tested && confidence >= diagnose[first]) {
    return [model.healthy.includes(first) ? "healthy" : "disease", [first]];
  }
  const candidates = [];
  let mass = 0;
  for (const [label, probability] of ranked.slice(0, rules.max_candidates)) {
    candidates.push(label);
    mass += probability;
    if (mass >= candidate_mass) break;
  }
  if (!tested) return ["untested", candidates];
  return [candidates.length > 1 ? "close_call" : "low_confidence", candidates];
}

function record(cause, candidates, ranked) {
  const diagnosed = cause === "disease" || cause === "healthy";
  return {
    verdict: diagnosed ? "diagnosed" : cause === "not_rice" ? "not_rice" : "unsure",
    label: diagnosed ? candidates[0] : null,
    confidence: ranked[0][1],
    candidates,
    probabilities: Object.fromEntries(ranked),
    cause,
  };
}
