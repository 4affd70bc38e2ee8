// A port of diagnosis/questions.py. tests/web/test_questions_port.py holds the two equal.
// `key` is what key_settings() returns there. A belief lists the probabilities of key.problems.

export const CANNOT_TELL = "cannot_tell";
const [OTHER, HEALTHY] = ["other", "healthy"];

/** What a diagnosis and the answers so far say together, or null where no question applies. */
export function inquire(diagnosis, given, model, key) {
  if (!model.rice || ["not_rice", "unreadable"].includes(diagnosis.verdict)) return null;
  const seen = new Map();
  const unknown = new Map();
  const probabilities = diagnosis.candidates.length ? diagnosis.probabilities : {};
  for (const [label, p] of Object.entries(probabilities)) {
    if (Object.hasOwn(model.entries, label)) add(seen, model.entries[label], p);
    else add(unknown, label, p);
  }
  if (unknown.size && Math.max(...unknown.values()) >= Math.max(0, ...seen.values())) return null;

  const answers = thatCount(given, key);
  const told = Object.keys(answers).filter((name) => answers[name] !== CANNOT_TELL);
  let belief = prior(seen, key);
  for (const name of told) [, belief] = update(belief, name, answers[name], key);

  const ranked = rank(belief, unknown, (diagnosis.scene ?? "leaf") === "leaf", key);
  const [first, confidence] = ranked[0];
  const conclusion = first !== OTHER && confidence >= key.clear ? first : null;
  return {
    answers,
    question: conclusion ? null : nextQuestion(belief, answers, key),
    conclusion,
    candidates: candidates(ranked, key),
    probabilities: Object.fromEntries(ranked),
    rests_on: told.filter((name) => conclusion && favours(name, answers[name], conclusion, key)),
    by_answers_alone: conclusion !== null && !seen.has(conclusion),
  };
}

/** Whether a diagnosis stands: the answers name no cause, and raise no close rival to it. */
export function leavesStanding({ conclusion, probabilities, answers }, { label }, model, key) {
  if (conclusion || !label) return false;
  const [[cause, first], [, second]] = Object.entries(probabilities).sort((a, b) => b[1] - a[1]);
  const leads = cause === model.entries[label] && first >= key.clear * (first + second);
  return leads || Object.values(answers).every((answer) => answer === CANNOT_TELL);
}

// Python refuses the answers that this leaves out. Here they come from a changed answer, or from
// a history written under another key.
function thatCount(given, key) {
  const valid = Object.entries(given).filter(
    ([name, answer]) =>
      Object.hasOwn(key.questions, name) &&
      (answer === CANNOT_TELL || Object.hasOwn(key.questions[name].likelihoods, answer)),
  );
  const stated = Object.fromEntries(valid);
  const answers = {};
  for (const [name, answer] of valid) {
    const { after } = key.questions[name];
    if (after) {
      const [parent, needed] = after;
      answers[parent] ??= stated[parent] ?? needed;
      if (answers[parent] !== needed) continue;
    }
    answers[name] = answer;
  }
  return answers;
}

function prior(seen, key) {
  const softened = (problem) => (seen.get(problem) ?? 0) ** key.softening;
  const weights = key.problems.map((problem) => {
    const alike = Math.max(0, ...(key.passes_for[problem] ?? []).map(softened));
    return key.floor + (seen.has(problem) ? softened(problem) : key.look_alike_weight * alike);
  });
  const total = sum(weights);
  return weights.map((weight) => weight / total);
}

function update(belief, question, answer, key) {
  const likelihood = key.questions[question].likelihoods[answer];
  const joint = belief.map((p, i) => p * likelihood[key.problems[i]]);
  const chance = sum(joint);
  return [chance, joint.map((p) => p / chance)];
}

function nextQuestion(belief, answers, key) {
  const left = key.max_questions - Object.keys(answers).length;
  if (left <= 0) return null;
  const given = ([name, answer]) => answers[name] === answer;
  return Object.entries(key.questions)
    .filter(([name]) => !(name in answers))
    .filter(([, { after, unless }]) => (!after || given(after)) && !(unless && given(unless)))
    .map(([name]) => [name, round(entropyAfter(belief, name, left, key), 9)])
    .reduce((best, next) => (next[1] < best[1] ? next : best))[0];
}

function entropyAfter(belief, question, left, key) {
  let expected = 0;
  for (const answer of Object.keys(key.questions[question].likelihoods)) {
    const [chance, updated] = update(belief, question, answer, key);
    const followUps = Object.entries(key.questions)
      .filter(([, { after }]) => left > 1 && after?.[0] === question && after[1] === answer)
      .map(([name]) => entropyAfter(updated, name, left - 1, key));
    const entropy = -sum(updated.map((p) => p * Math.log(p)));
    expected += chance * Math.min(entropy, ...followUps);
  }
  return expected;
}

function rank(belief, unknown, isLeaf, key) {
  const knownShare = 1 - sum([...unknown.values()]);
  const shares = new Map(key.problems.map((problem, i) => [problem, knownShare * belief[i]]));
  if (!isLeaf) {
    add(shares, OTHER, shares.get(HEALTHY));
    shares.delete(HEALTHY);
  }
  for (const [label, p] of unknown) add(shares, label, p);
  return [...shares].map(([name, p]) => [name, round(p, 6)]).sort((a, b) => b[1] - a[1]);
}

function candidates(ranked, key) {
  const fitting = [];
  let mass = 0;
  for (const [problem, p] of ranked.slice(0, key.max_candidates)) {
    if (mass >= key.clear || problem === OTHER) break;
    fitting.push(problem);
    mass += p;
  }
  return fitting;
}

function favours(question, answer, problem, key) {
  const ofEach = key.questions[question].likelihoods[answer];
  return ofEach[problem] > sum(Object.values(ofEach)) / key.problems.length;
}

const add = (map, name, p) => map.set(name, (map.get(name) ?? 0) + p);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const round = (number, digits) => Number(number.toFixed(digits));
