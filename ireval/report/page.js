// The address holds the choice, and everything is drawn from it. So links, Back and Forward work.
const PRINTED_WIDTH = 690; // pixels between the margins of A4
const address = () => new URLSearchParams(location.hash.slice(1));
let drawn = null;

// The same measure on another set, which may have another relevance level.
function counterpart(set, measure) {
  return set.measures.find((each) => each.name === measure.name)
    ?? set.measures.find((each) => each.family === measure.family);
}

// What the address names, with a default for whatever is absent or unknown.
function currentChoice() {
  const given = address();
  const set = data.sets.find((each) => each.name === given.get("set")) ?? data.sets[0];
  const named = data.sets.flatMap((each) => each.measures).find((each) => each.name === given.get("measure"));
  const measure = (named && counterpart(set, named)) ?? set.measures[0];
  const systems = measure.means.map((each) => each.system).sort((a, b) => a - b);
  const ranked = measure.means.toSorted((a, b) => measure.sign * (b.value - a.value)).map((each) => each.system);
  const byName = (key) => systems.find((each) => data.systems[each] === given.get(key));
  const system = byName("system") ?? ranked.find((each) => !data.baselines.includes(each)) ?? ranked[0];
  const others = [byName("against"), ...data.baselines, ...ranked];
  const against = others.find((each) => each !== system && systems.includes(each)) ?? null;
  return { set, measure, systems, system, against, query: given.get("query") };
}

function namesOf({ set, measure, system, against }) {
  const names = { set: set.name, measure: measure.name, system: data.systems[system] };
  return against === null ? names : { ...names, against: data.systems[against] };
}

function choose(changes) {
  const before = namesOf(currentChoice());
  const after = { ...before, ...changes };
  if (after.system === after.against) Object.assign(after, { system: before.against, against: before.system });
  location.hash = new URLSearchParams(after);
  draw();
}

function keepingFocus(redraw) {
  const { id } = document.activeElement;
  redraw();
  document.getElementById(id)?.focus({ preventScroll: true });
}

function drawMenus(choice) {
  const systems = choice.systems.map((each) => data.systems[each]);
  const menus = {
    set: data.sets.map((each) => each.name),
    measure: choice.set.measures.map((each) => each.name),
    system: systems,
    against: systems,
  };
  const chosen = namesOf(choice);
  for (const [id, names] of Object.entries(menus)) {
    find(`#${id}`).replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen[id])));
  }
  find("#against").parentElement.hidden = choice.against === null;
}

function drawCoverage({ set }) {
  find("#coverage").hidden = !set.coverage;
  if (!set.coverage) return;
  const [headings, ...rows] = set.coverage;
  find("#coverage h3").textContent = `What was scored on ${set.name}`;
  find("#coverage .grid").replaceChildren(table(cells("th", headings), rows.map((row) => html("tr", {}, cells("td", row)))));
}

function drawSections(choice) {
  const { set, measure } = choice;
  rowLimit = ROWS_AT_FIRST;
  find("#per-query").hidden = !set.queries.length;
  find("#per-query h3").textContent = `${measure.name} of each query of ${set.name}`;
  drawBars(choice, queryRows(choice));
  for (const part of [drawMenus, drawIntervals, drawPair, drawPairs, drawQueries, drawCurves, drawCoverage]) part(choice);
}

function draw() {
  const choice = currentChoice();
  const names = JSON.stringify(namesOf(choice));
  if (names !== drawn) keepingFocus(() => drawSections(choice));
  drawn = names;
  drawRankings(choice);
}

// Paper cannot unfold or scroll, so open what is folded and shrink a table that is too wide.
function prepareToPrint() {
  const folded = [...document.querySelectorAll("details:not([open])")];
  for (const each of folded) each.open = true;
  for (const each of document.querySelectorAll(".grid table")) {
    each.style.width = "min-content";
    each.style.setProperty("--fit", Math.min(1, (0.9 * PRINTED_WIDTH) / each.offsetWidth));
    each.style.width = "";
  }
  addEventListener("afterprint", () => folded.forEach((each) => { each.open = false; }), { once: true });
}

find("#choices").addEventListener("change", ({ target }) => choose({ [target.id]: target.value }));
find("#find").addEventListener("input", () => drawQueries(currentChoice()));
find("#more").addEventListener("click", () => {
  rowLimit += 5 * ROWS_AT_FIRST;
  drawQueries(currentChoice());
});
find("#rankings").addEventListener("close", ({ target }) => {
  if (!target.open && address().has("query")) location.replace(`#${new URLSearchParams(namesOf(currentChoice()))}`);
});
addEventListener("hashchange", draw);
addEventListener("pageshow", () => drawMenus(currentChoice())); // a browser may restore older menus
addEventListener("beforeprint", prepareToPrint);
draw();
