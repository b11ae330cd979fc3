// The table of queries.
const ROWS_AT_FIRST = 200;
const TOLERANCE = 1e-12; // a smaller difference is floating-point error
const byText = new Intl.Collator(undefined, { numeric: true }).compare;
let rowLimit = ROWS_AT_FIRST;

// The page holds each query once. A group has the places of its members in the list of all.
const ownerOf = (set) => (set.members ? data.sets[0] : set);
const listOf = (set) => ownerOf(set).queries;
const placesOf = (set) => set.members ?? [...(set.queries?.ids.keys() ?? [])];
const valuesOf = (set, measure) => counterpart(ownerOf(set), measure).values;

const groupNames = []; // by a query's place
for (const { name, members = [] } of data.sets) {
  for (const place of members) groupNames[place] = groupNames[place] ? `${groupNames[place]}, ${name}` : name;
}

function setWith(query, sets = data.sets) {
  return query ? sets.find((set) => placesOf(set).some((place) => listOf(set).ids[place] === query)) : undefined;
}

function unpacked(text) {
  const characters = atob(text);
  return new Float64Array(new Uint8Array(characters.length).map((_, i) => characters.charCodeAt(i)).buffer);
}

// A query's effect is its share of the weight times its difference. Of a single system, that is
// the difference from the mean.
function queryRows({ set, measure, system, against }) {
  const values = valuesOf(set, measure);
  if (!values) return [];
  const list = listOf(set);
  const [own, others] = [system, against ?? system].map((each) => unpacked(values[each]));
  const weights = list.weights && unpacked(list.weights);
  const mean = measure.means.find((each) => each.system === system);
  return placesOf(set).map((place) => {
    const other = against === null ? mean.byPeople ?? mean.value : others[place];
    const difference = Math.abs(own[place] - other) < TOLERANCE ? 0 : own[place] - other;
    const weight = weights?.[place] ?? 1;
    return {
      place,
      query: list.ids[place],
      text: list.texts[place] ?? "",
      rankings: list.rankings[place],
      group: groupNames[place] ?? "",
      weight,
      value: own[place],
      other,
      difference,
      effect: (weight / set.weight) * difference,
    };
  });
}

function effectColumn(rows, { digits: fewest, isPercent }) {
  const largest = rows.reduce((most, row) => Math.max(most, Math.abs(row.effect)), 0) || 1;
  const digits = Math.max(fewest, Math.min(2 - Math.floor(Math.log10(largest)), 10) - (isPercent ? 2 : 0));
  return { key: "effect", name: "effect on the mean", show: (row) => signed(row.effect, { digits, isPercent }) };
}

function queryColumns({ set, measure, system, against }, rows) {
  const [hasWeights, hasGroups] = [listOf(set).weights, groupNames.length];
  const opener = (row) => (row.rankings ? button(`open-${row.place}`, row.query, () => choose({ query: row.query })) : row.query);
  return [
    { key: "query", name: "query", className: "name", show: opener },
    { key: "value", name: data.systems[system], show: (row) => figure(row.value, measure) },
    against !== null && { key: "other", name: data.systems[against], show: (row) => figure(row.other, measure) },
    against !== null && { key: "difference", name: "difference", show: (row) => signed(row.difference, measure) },
    hasWeights && { key: "weight", name: "weight", show: (row) => row.weight.toLocaleString("en", { maximumSignificantDigits: row.weight < 1000 ? 4 : 12 }) },
    (hasWeights || hasGroups) && measure.isMean && effectColumn(rows, measure),
    hasGroups && { key: "group", name: "group", className: "name", show: (row) => row.group },
    rows.some((row) => row.text) && { key: "text", name: "text", className: "name text", show: (row) => row.text },
  ].filter(Boolean);
}

// The address has a column's key, after a minus if it descends. By default the worst come first.
function sortOf({ sort = "", measure, against }, columns) {
  const has = (key) => columns.some((column) => column.key === key);
  const key = sort.replace(/^-/, "");
  if (has(key)) return { key, direction: key === sort ? 1 : -1 };
  const plain = against === null ? "value" : "difference";
  return { key: has("effect") ? "effect" : plain, direction: measure.sign };
}

// The rows that match the search, in the table's order, but with an exact id first.
function matching(rows, wanted, { key, direction }) {
  const compare = (a, b) => direction * (typeof a[key] === "string" ? byText(a[key], b[key]) : a[key] - b[key]);
  const found = rows.filter((row) => `${row.query} ${row.text}`.toLowerCase().includes(wanted)).sort(compare);
  const isExact = (row) => row.query.toLowerCase() === wanted;
  return [...found.filter(isExact), ...found.filter((row) => !isExact(row))];
}

function sortingHeading({ key, name, className = "" }, sort) {
  const next = sort.key === key && sort.direction > 0 ? `-${key}` : key;
  const heading = html("th", { class: className }, button(`sort-${key}`, breakable(name), () => choose({ sort: next })));
  if (sort.key === key) heading.setAttribute("aria-sort", sort.direction > 0 ? "ascending" : "descending");
  return heading;
}

function nothingFound(wanted) {
  const home = setWith(wanted);
  return home ? `Query ${wanted} is on ${home.name}. Enter opens it.` : `No query matches “${wanted}”.`;
}

function drawQueries(choice) {
  const rows = queryRows(choice);
  const columns = queryColumns(choice, rows);
  const sort = sortOf(choice, columns);
  const wanted = choice.search.trim();
  const found = matching(rows, wanted.toLowerCase(), sort);
  const shown = found.slice(0, rowLimit);
  find("#queries").replaceChildren(table(columns.map((column) => sortingHeading(column, sort)), shown.map((row) => (
    html("tr", {}, columns.map(({ className = "", show }) => html("td", { class: className }, show(row))))
  ))));
  find("#found").textContent = found.length || !wanted ? `${counted(shown.length)} of ${counted(rows.length)} shown` : nothingFound(wanted);
  find("#more").hidden = found.length === shown.length;
  find("#effect").hidden = !columns.some((column) => column.key === "effect");
}

function drawQueriesFromTheTop(choice) {
  if (find("#find").value !== choice.search) find("#find").value = choice.search;
  if (find("#per-query").hidden) return;
  rowLimit = ROWS_AT_FIRST;
  drawQueries(choice);
  find("#queries").scrollTop = 0;
}

function whatIsLeftOut(set, rows) {
  const opening = rows.filter((row) => row.rankings).length;
  const parts = [];
  if (rows.length < set.size) parts.push(`${counted(rows.length)} of the ${counted(set.size)} queries are listed`);
  if (data.hasRuns && opening < set.size) parts.push(`${counted(opening)} of the ${counted(set.size)} queries have their rankings`);
  if (set.size && !listOf(set).hasAllText) parts.push(`${counted(rows.filter((row) => row.text).length)} have their text`);
  if (!parts.length) return "";
  return `Only ${parts.join(", and ")}: those with most effect on ${set.measures[0].name}. `
    + "The others were left out, to keep the page small.";
}

function drawPerQuery(choice) {
  const { set, measure, against } = choice;
  const rows = queryRows(choice);
  const hasValues = Boolean(valuesOf(set, measure));
  find("#per-query").hidden = !hasValues;
  find("#no-values").hidden = hasValues || !set.size;
  find("#per-query h3").textContent = `${measure.name} of each query of ${set.name}`;
  find("#effect").textContent = `The effect is a query's share of ${set.name}${listOf(set)?.weights ? ", by weight," : ""} `
    + `times its ${against === null ? "distance from the mean" : "difference"}.`;
  find("#left-out").textContent = whatIsLeftOut(set, rows);
  drawBars(choice, rows);
}
