// The table of queries, and one query's rankings.
const ROWS_AT_FIRST = 200;
const TOLERANCE = 1e-12; // a smaller difference is floating-point error
const documents = new Map(data.documents);
const byText = new Intl.Collator(undefined, { numeric: true }).compare;
const sort = { key: data.systems.length > 1 ? "difference" : "value", direction: 1 };
let rowLimit = ROWS_AT_FIRST;

function unpacked(text) {
  return new Float64Array(Uint8Array.from(atob(text), (character) => character.charCodeAt(0)).buffer);
}

function queryRows({ set, measure, system, against }) {
  if (!set.queries.length) return [];
  const [own, others] = [system, against ?? system].map((each) => unpacked(measure.values[each]));
  return set.queries.map(([query, text, rankings], place) => {
    const gap = own[place] - others[place];
    const difference = Math.abs(gap) < TOLERANCE ? 0 : gap;
    return { place, query, text, rankings, value: own[place], other: others[place], difference };
  });
}

// The rows that match the search, in the table's order, but with an exact id first.
function matching(rows, wanted) {
  const { key, direction } = sort;
  const compare = (a, b) => direction * (typeof a[key] === "string" ? byText(a[key], b[key]) : a[key] - b[key]);
  const found = rows.filter((row) => `${row.query} ${row.text}`.toLowerCase().includes(wanted)).sort(compare);
  const isExact = (row) => row.query.toLowerCase() === wanted;
  return [...found.filter(isExact), ...found.filter((row) => !isExact(row))];
}

function sortingHeading({ key, name, className = "" }) {
  const heading = html("th", { class: className }, button(`sort-${key}`, name, () => {
    sort.direction = sort.key === key ? -sort.direction : 1;
    sort.key = key;
    keepingFocus(() => drawQueries(currentChoice()));
  }));
  if (sort.key === key) heading.setAttribute("aria-sort", sort.direction > 0 ? "ascending" : "descending");
  return heading;
}

function drawQueries(choice) {
  const { measure: { digits }, system, against } = choice;
  const rows = queryRows(choice);
  const opener = (row) => (row.rankings ? button(`open-${row.place}`, row.query, () => choose({ query: row.query })) : row.query);
  const columns = [
    { key: "query", name: "query", className: "name", show: opener },
    { key: "value", name: data.systems[system], show: (row) => fixed(row.value, digits) },
  ];
  if (against !== null) {
    columns.push(
      { key: "other", name: data.systems[against], show: (row) => fixed(row.other, digits) },
      { key: "difference", name: "difference", show: (row) => signed(row.difference, digits) },
    );
  }
  if (rows.some((row) => row.text)) columns.push({ key: "text", name: "text", className: "name text", show: (row) => row.text });
  const wanted = find("#find").value.trim();
  const found = matching(rows, wanted.toLowerCase());
  const shown = found.slice(0, rowLimit);
  find("#queries").replaceChildren(table(columns.map(sortingHeading), shown.map((row) => (
    html("tr", {}, columns.map(({ className = "", show }) => html("td", { class: className }, show(row))))
  ))));
  find("#found").textContent = found.length ? `${shown.length} of ${rows.length} shown` : `No query matches “${wanted}”.`;
  find("#more").hidden = found.length === shown.length;
}

function rankingOf(system, value, entries, level) {
  const items = entries.map(([id, grade]) => {
    let kind = "";
    if (grade === null) kind = "unjudged";
    else if (level === null ? grade > 0 : grade >= level) kind = "relevant";
    const badge = html("span", { class: `grade ${kind}` }, String(grade ?? "?"));
    return html("li", {}, badge, ` ${id}`, html("small", {}, documents.get(id) ?? ""));
  });
  const list = items.length ? html("ol", {}, items) : html("p", {}, "Nothing was retrieved.");
  return html("div", {}, html("h4", {}, `${data.systems[system]}: ${value}`), list);
}

function drawRankings(choice) {
  const { set, measure, system, against, query } = choice;
  const row = queryRows(choice).find((each) => each.query === query);
  if (!row?.rankings) {
    find("#rankings").close();
    return;
  }
  const level = measure.rel ?? set.rel;
  let key = `${measure.name} on ${set.name}, and the top ${set.depth} documents with their grades. `
    + `Filled: relevant, with a grade ${level === null ? "above 0" : `of ${level} or more`}.`;
  if (measure.rel === null && level > 1) key += ` That level does not apply to ${measure.name}.`;
  key += " ? is unjudged. A negative grade counts as unjudged in Unjudged, Bpref and infAP.";
  const sides = [[system, row.value], [against, row.other]].filter(([each]) => each !== null);
  find("#query").textContent = row.text ? `Query ${query}: ${row.text}` : `Query ${query}`;
  find("#rankings .key span").textContent = key;
  find("#rankings .sides").replaceChildren(...sides.map(([each, value]) => (
    rankingOf(each, fixed(value, measure.digits), row.rankings[each] ?? [], level)
  )));
  if (!find("#rankings").open) find("#rankings").showModal();
}
