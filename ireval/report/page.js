"use strict";
// Users' text reaches the page only as text nodes.
const data = JSON.parse(document.getElementById("data").textContent);
const documents = new Map(data.documents);
const find = (selector) => document.querySelector(selector);
const PAGE = 200;
const SCALE = 1e6;
const byText = new Intl.Collator(undefined, { numeric: true }).compare;
let sort = { key: "difference", direction: 1 };
let shown = PAGE;

function element(tag, content, className = "") {
  const node = document.createElement(tag);
  node.append(...[content].flat());
  node.className = className;
  return node;
}

function button(text, action) {
  const node = element("button", text);
  node.type = "button";
  node.addEventListener("click", action);
  return node;
}

const chosen = (id) => find(`#${id}`).selectedIndex;
const decimals = (value) => (value / SCALE).toFixed(4);
const signed = (value) => (value > 0 ? "+" : "") + decimals(value);

function currentRows() {
  const set = data.sets[chosen("set")];
  const values = set.values[chosen("measure")];
  const [own, others] = [values[chosen("system")], values[chosen("other")]];
  return set.queries.map(([query, text, rankings], i) => (
    { query, text, rankings, value: own[i], other: others[i], difference: own[i] - others[i] }
  ));
}

function drawChart(rows) {
  const sorted = rows.map((row) => row.difference).sort((a, b) => b - a);
  const [high, low] = [Math.max(sorted[0], 0), Math.min(sorted.at(-1), 0)];
  const y = (value) => 20 + (140 * (high - value)) / (high - low || 1);
  for (const [name, side] of [["gain", Math.max], ["loss", Math.min]]) {
    const steps = sorted.map((value, i) => `V${y(side(value, 0))}H${(1000 * (i + 1)) / sorted.length}`);
    find(`#chart .${name}`).setAttribute("d", `M0 ${y(0)}${steps.join("")}V${y(0)}Z`);
  }
  const count = (sign) => sorted.filter((value) => Math.sign(value) === sign).length;
  find("#highest").textContent = signed(high);
  find("#lowest").textContent = signed(low);
  find("#tally").textContent = `${count(1)} higher, ${count(0)} equal, ${count(-1)} lower`;
}

function drawTable(rows) {
  const wanted = find("#find").value.toLowerCase();
  const hasText = rows.some((row) => row.text);
  const { key, direction } = sort;
  rows = rows.filter((row) => `${row.query} ${row.text}`.toLowerCase().includes(wanted));
  rows.sort((a, b) => direction * (typeof a[key] === "string" ? byText(a[key], b[key]) : a[key] - b[key]));
  const headings = [
    ["query", "query"],
    ["value", data.systems[chosen("system")], "number"],
    ["other", data.systems[chosen("other")], "number"],
    ["difference", "difference", "number"],
    ...(hasText ? [["text", "text"]] : []),
  ];
  find("#queries thead tr").replaceChildren(...headings.map(([own, name, className]) => {
    const heading = element("th", button(name, () => {
      sort = { key: own, direction: own === key ? -direction : 1 };
      draw();
    }), className);
    if (own === key) heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    return heading;
  }));
  find("#queries tbody").replaceChildren(...rows.slice(0, shown).map((row) => element("tr", [
    element("td", row.rankings ? button(row.query, () => openRankings(row)) : row.query),
    element("td", decimals(row.value), "number"),
    element("td", decimals(row.other), "number"),
    element("td", signed(row.difference), "number"),
    ...(hasText ? [element("td", row.text, "text")] : []),
  ])));
  find("#more").hidden = rows.length <= shown;
}

function documentCells(entry) {
  if (!entry) return [element("td", ""), element("td", "")];
  const [id, grade] = entry;
  const kind = grade === null ? "unjudged" : grade > 0 ? "relevant" : "";
  return [
    element("td", [id, element("small", documents.get(id) ?? "")]),
    element("td", grade === null ? "?" : String(grade), `number ${kind}`),
  ];
}

function openRankings(row) {
  const sides = [chosen("system"), chosen("other")];
  const lists = sides.map((side) => row.rankings[side]);
  find("#rankings h3").textContent = `Query ${row.query}${row.text && ": "}${row.text}`;
  find("#rankings thead tr").replaceChildren(
    element("th", "rank", "number"),
    ...sides.flatMap((side) => [element("th", data.systems[side]), element("th", "grade", "number")]),
  );
  const length = Math.max(...lists.map((list) => list.length));
  find("#rankings tbody").replaceChildren(...Array.from({ length }, (_, i) => element("tr", [
    element("td", String(i + 1), "number"),
    ...lists.flatMap((list) => documentCells(list[i])),
  ])));
  find("#rankings").showModal();
}

function draw() {
  const rows = currentRows();
  drawChart(rows);
  drawTable(rows);
}

const choices = { set: data.sets.map((set) => set.name), measure: data.measures, system: data.systems, other: data.systems };
for (const [id, names] of Object.entries(choices)) {
  find(`#${id}`).append(...names.map((name) => element("option", name)));
}
find("#system").selectedIndex = Math.min(1, data.systems.length - 1);
find("#choices").addEventListener("submit", (event) => event.preventDefault());
find("#choices").addEventListener("input", () => { shown = PAGE; draw(); });
find("#more").addEventListener("click", () => { shown += 5 * PAGE; draw(); });
draw();
