// The data, and helpers to show it. Users' text reaches the page only as text nodes.
const data = JSON.parse(document.getElementById("data").textContent);
const find = (selector) => document.querySelector(selector);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// The id lets a button keep the focus when it is drawn again.
function button(id, content, action) {
  const node = html("button", { id, type: "button" }, content);
  node.addEventListener("click", action);
  return node;
}

function table(headings, rows, attributes = {}) {
  return html("table", attributes, html("thead", {}, html("tr", {}, headings)), html("tbody", {}, rows));
}

// A name that may wrap between its parts, such as those of bm25_rm3+rerank.
function breakable(name) {
  return name.split(/(?<=[^_+/][_+/])/).flatMap((part, i) => (i ? [html("wbr"), part] : part));
}

// Cells of which the first is a name, and the others are numbers.
function cells(tag, contents) {
  const [name, ...numbers] = contents;
  const first = html(tag, { class: "name" }, typeof name === "string" ? breakable(name) : name);
  return [first, ...numbers.map((content) => html(tag, {}, content))];
}

// Round as Python does. toFixed alone rounds an exact half up, where Python goes to the even digit.
function fixed(value, digits) {
  if (!Number.isFinite(value)) return "n/a";
  const exact = value.toFixed(digits + 40);
  const kept = exact.slice(0, -40).replace(/\.$/, "");
  if (/^50*$/.test(exact.slice(-40)) && /[02468]$/.test(kept)) return kept;
  return value.toFixed(digits);
}

const counted = (number) => number.toLocaleString("en");

// A value in the style of the summary. A share is rounded first, as it is there.
function figure(value, { digits, isPercent }) {
  return isPercent ? fixed(100 * Number(fixed(value, digits + 2)), digits) : fixed(value, digits);
}

// The same with all its digits.
const inUnit = (value, { isPercent }) => String(isPercent ? Number((100 * value).toPrecision(10)) : value);

function signed(value, style) {
  return Number.isFinite(value) && value >= 0 ? `+${figure(value, style)}` : figure(value, style);
}
