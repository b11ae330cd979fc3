// Drawing the page for a choice, and what the reader's actions do.
let drawn = {};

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
  // The arrow keys skip what the other menu holds, so that menu never has to give way.
  const taken = { system: chosen.against, against: chosen.system };
  for (const [id, names] of Object.entries(menus)) {
    const menu = find(`#${id}`);
    // New options would interrupt a reader who is typing a name.
    if (JSON.stringify(names) !== JSON.stringify([...menu.options].map((each) => each.value))) {
      menu.replaceChildren(...names.map((name) => new Option(name, name)));
    }
    for (const option of menu.options) option.disabled = option.value === taken[id];
    menu.value = chosen[id];
  }
  find("#against").parentElement.hidden = choice.against === null;
  find("#swap").hidden = choice.against === null;
}

function drawCoverage({ set }) {
  find("#coverage").hidden = !set.coverage;
  if (!set.coverage) return;
  const [headings, ...rows] = set.coverage;
  find("#coverage h3").textContent = `What was scored on ${set.name}`;
  find("#coverage .grid").replaceChildren(table(cells("th", headings), rows.map((row) => html("tr", {}, cells("td", row)))));
}

function drawSections(choice) {
  for (const part of [drawMenus, drawIntervals, drawPair, drawPairs, drawPerQuery, drawCurves, drawCoverage]) part(choice);
}

function draw() {
  const choice = currentChoice();
  const sections = JSON.stringify(namesOf(choice));
  const queries = JSON.stringify([sections, choice.sort, choice.search]);
  keepingFocus(() => {
    if (sections !== drawn.sections) drawSections(choice);
    if (queries !== drawn.queries) drawQueriesFromTheTop(choice);
  });
  drawn = { sections, queries };
  drawRankings(choice);
}

// Open the query with this very id, on the chosen set or else on the first that has it.
function openExactly(query) {
  const { set } = currentChoice();
  const home = setWith(query, [set, ...data.sets]);
  if (!home) return;
  if (home !== set) choose({ set: home.name });
  choose({ query });
}

find("#choices").addEventListener("change", ({ target }) => choose({ [target.id]: target.value }));
find("#swap").addEventListener("click", () => {
  const { system, against } = currentChoice();
  choosePair(against, system);
});
find("#find").addEventListener("input", ({ target }) => amend({ find: target.value }));
find("#find").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault(); // or the same key would press the dialog's Close
  openExactly(event.target.value.trim());
});
find("#more").addEventListener("click", () => {
  rowLimit += 5 * ROWS_AT_FIRST;
  drawQueries(currentChoice());
});
find("#rankings").addEventListener("close", ({ target }) => {
  if (!target.open && address().query) leaveQuery();
});
addEventListener("hashchange", draw);
addEventListener("pageshow", () => drawMenus(currentChoice())); // a browser may restore older menus
addEventListener("beforeprint", prepareToPrint);
for (const link of document.querySelectorAll(".gate a")) link.addEventListener("click", () => find("#closer").scrollIntoView());
for (const name of document.querySelectorAll("#summary th")) name.replaceChildren(...breakable(name.textContent));
draw();
