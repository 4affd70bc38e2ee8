// A port of diagnosis/verdicts.py. tests/web/test_ports.py holds the two equal.
// Rankings are lists of [label, probability]: an object would reorder labels like "1" and "2".

const DIAGNOSED = ["disease", "healthy"];
const ASKABLE = ["too_far", "unfamiliar", "plants", "panicle"];

/** `signs` and `scenes` hold the probabilities of the model's, if it gives them. */
export function judge(probabilities, familiarity, flaw, model, rules, signs = [], scenes = []) {
  const ranked = rank(probabilities, model);
  if (flaw) return record(flaw, [], ranked, model);
  const { rice, familiar } = model.thresholds;
  const scene = sceneOf(scenes, model);
  if (familiarity < rice) return record("not_rice", [], ranked, model, scene && "other");
  if (scene === "panicle") return record("panicle", [], ranked, model, scene);
  if (familiarity < familiar) return record("unfamiliar", [], ranked, model, scene);
  const [cause, candidates] = decide(ranked, model, rules, scene);
  if (!candidates.length) return record(cause, [], ranked, model, scene);
  const surest = Math.max(...signs);
  const sign = surest >= model.thresholds.sign ? model.signs[signs.indexOf(surest)] : null;
  const tooFar = sign === rules.unclear_sign && !DIAGNOSED.includes(cause);
  const named = rules.signs.includes(sign) && !model.healthy.includes(candidates[0]);
  return record(tooFar ? "too_far" : cause, candidates, ranked, model, scene, named ? sign : null);
}

function sceneOf(scenes, model) {
  if (!scenes.length || !model.scenes.length) return null;
  const reaches = (scene) =>
    (scenes[model.scenes.indexOf(scene)] ?? 0) >= (model.thresholds[scene] ?? Infinity);
  return ["panicle", "plants"].find(reaches) ?? "leaf";
}

/** Such a photo is sent back. It has candidates, but no vote among other photos. */
export const isTooFar = ({ cause }) => cause === "too_far";

/** The leaves that a joint answer rests on. A sick plant's sound leaves must not outvote the rest. */
export function tellingLeaves(leaves, model) {
  const usable = leaves.filter((leaf) => leaf.candidates.length && !isTooFar(leaf));
  const sick = usable.filter((leaf) => leaf.diseased || !model.healthy.includes(leaf.candidates[0]));
  return sick.length ? sick : usable;
}

export function judgeTogether(leaves, model, rules) {
  const telling = tellingLeaves(leaves, model);
  if (!telling.length) {
    const read = leaves.filter((leaf) => leaf.verdict !== "unreadable");
    return read.find(({ cause }) => ASKABLE.includes(cause)) ?? read[0] ?? leaves[0];
  }
  const mean = model.labels.map(
    (label) => telling.reduce((sum, leaf) => sum + leaf.probabilities[label], 0) / telling.length,
  );
  const ranked = rank(mean, model);
  const { scene } = telling.find((leaf) => leaf.scene === "plants") ?? telling[0];
  const rulesOut = (one, other) =>
    telling.some(
      ({ candidates: [first], label, probabilities }) =>
        first === one && (label || rules.clear_odds * probabilities[other] <= probabilities[one]),
    );
  const clashes = (one) =>
    model.labels.some((other) => other !== one && rulesOut(one, other) && rulesOut(other, one));
  const different = ranked.map(([label]) => label).filter(clashes);
  const joint = different.length
    ? record("mixed", different.slice(0, rules.max_candidates), ranked, model, scene)
    : record(...decide(ranked, model, rules, scene), ranked, model, scene);
  if (telling.some((leaf) => leaf.diseased)) joint.diseased ??= true;
  return joint;
}

function rank(probabilities, model) {
  return model.labels
    .map((label, i) => [label, probabilities[i]])
    .sort((a, b) => b[1] - a[1])
    .map(([label, probability]) => [label, Number(probability.toFixed(6))]);
}

function decide(ranked, model, rules, scene) {
  const [first, confidence] = ranked[0];
  if (scene === "plants" && model.healthy.includes(first)) return ["plants", []];
  const { diagnose, candidate_mass } = model.thresholds;
  const tested = Object.hasOwn(diagnose, first);
  if (tested && confidence >= diagnose[first]) {
    return [model.healthy.includes(first) ? "healthy" : "disease", [first]];
  }
  let candidates = [];
  let mass = 0;
  for (const [label, probability] of ranked.slice(0, rules.max_candidates)) {
    candidates.push(label);
    mass += probability;
    if (mass >= candidate_mass) break;
  }
  if (scene === "plants" || isDiseased(candidates, ranked, model)) {
    candidates = candidates.filter((label) => label === first || !model.healthy.includes(label));
  }
  if (!tested) return ["untested", candidates];
  return [candidates.length > 1 ? "close_call" : "low_confidence", candidates];
}

function record(cause, candidates, ranked, model, scene = null, sign = null) {
  const diagnosed = DIAGNOSED.includes(cause);
  return {
    verdict: diagnosed ? "diagnosed" : cause === "not_rice" ? "not_rice" : "unsure",
    label: diagnosed ? candidates[0] : null,
    confidence: ranked[0][1],
    candidates,
    probabilities: Object.fromEntries(ranked),
    diseased: diagnosed ? cause === "disease" : isDiseased(candidates, ranked, model),
    sign,
    scene,
    cause,
  };
}

/** For an unsure answer: true or unknown. Only a diagnosis clears a leaf. */
function isDiseased(candidates, ranked, model) {
  const needed = model.thresholds.diseased ?? Infinity;
  const healthy = ranked.filter(([label]) => model.healthy.includes(label));
  const sick = 1 - healthy.reduce((sum, [, probability]) => sum + probability, 0);
  return candidates.length && sick >= needed ? true : null;
}
