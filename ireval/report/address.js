// The address holds the choice, and everything is drawn from it. So links, Back and Forward work.

// Unlike in a form, a + stands for itself: people type names such as bm25+rm3.
const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")));

function hashOf(names) {
  const given = Object.entries(names).filter(([, value]) => value);
  return `#${given.map(([key, value]) => `${key}=${encodeURIComponent(value)}`).join("&")}`;
}

// The same measure on another set, which may have another relevance level.
function counterpart(set, measure) {
  return set.measures.find((each) => each.name === measure.name)
    ?? set.measures.find((each) => each.family === measure.family);
}

// What the address names, with a default for whatever is absent or unknown.
function currentChoice() {
  const given = address();
  const set = data.sets.find((each) => each.name === given.set) ?? setWith(given.query) ?? data.sets[0];
  const named = data.sets.flatMap((each) => each.measures).find((each) => each.name === given.measure);
  const measure = (named && counterpart(set, named)) ?? set.measures[0];
  const systems = measure.means.map((each) => each.system).sort((a, b) => a - b);
  const ranked = measure.means.toSorted((a, b) => measure.sign * (b.value - a.value)).map((each) => each.system);
  const byName = (name) => systems.find((each) => data.systems[each] === name);
  const free = ranked.filter((each) => each !== byName(given.against));
  const system = byName(given.system) ?? free.find((each) => !data.baselines.includes(each)) ?? free[0] ?? ranked[0];
  const others = [byName(given.against), ...data.baselines, ...ranked];
  const against = others.find((each) => each !== system && systems.includes(each)) ?? null;
  return { set, measure, systems, system, against, sort: given.sort, search: given.find ?? "", query: given.query };
}

function namesOf({ set, measure, system, against }) {
  return { set: set.name, measure: measure.name, system: data.systems[system], against: data.systems[against] };
}

// A step that Back undoes.
function choose(changes) {
  const [shown, given] = [namesOf(currentChoice()), address()];
  // On the way through the sets, one that lacks the chosen system or measure must not forget it.
  const kept = "set" in changes ? { ...shown, ...given } : { ...given, ...shown };
  history.pushState({ opensQuery: "query" in changes }, "", hashOf({ ...kept, ...changes }));
  draw();
}

// A change too small to be a step, such as a letter of the search.
function amend(changes) {
  history.replaceState(null, "", hashOf({ ...namesOf(currentChoice()), ...address(), ...changes }));
  draw();
}

// Undo the step that opened the query, or Back would lead to the same view. A link made no step.
function leaveQuery() {
  if (history.state?.opensQuery) history.back();
  else amend({ query: null });
}
