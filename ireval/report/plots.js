// The plots. Places are percentages, so a plot fits any width and its text keeps its size.
const MARKS = ["M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "M-3.5-3.5h7v7h-7z", "M0-5 5 0 0 5-5 0z", "M0-4.5 4.5 4h-9z"];
const CURVE_TITLES = {
  CharR: "Recall of the evidence by characters retrieved",
  Success: "Success in the top N",
  P: "Precision in the top N",
  R: "Recall in the top N",
  IPrec: "Interpolated precision by recall",
};

// A linear scale from 0 to 100 that covers the values, with round ticks.
function scale(values, style = {}) {
  const finite = values.filter(Number.isFinite);
  const low = finite.reduce((a, b) => Math.min(a, b), finite[0] ?? 0);
  let high = finite.reduce((a, b) => Math.max(a, b), low);
  if (high - low < 1e-9) high = low + 1;
  const unit = 10 ** Math.floor(Math.log10((high - low) / 4));
  const step = [1, 2, 5, 10].map((each) => each * unit).find((each) => (high - low) / each <= 5);
  const ticks = [];
  for (let i = Math.ceil(low / step); i * step <= high + step / 1e6; i++) {
    ticks.push(Number((i * step).toPrecision(10)));
  }
  return { ticks, label: (tick) => inUnit(tick, style), at: (value) => (100 * (value - low)) / (high - low) };
}

function logScale(values) {
  const last = Math.max(values.at(-1), 2);
  const ticks = [1, 10, 100, 1000, 10000].filter((tick) => tick <= last);
  return { ticks, label: String, at: (value) => (100 * Math.log(value)) / Math.log(last) };
}

function mark(series, x, y, isFilled) {
  return svg("svg", { x, y }, svg("path", { d: MARKS[series], class: isFilled ? "mark filled" : "mark" }));
}

function legend(className, sample, name) {
  return html("span", { class: "legend" }, svg("svg", { height: 10, class: className }, sample), name);
}

function tickLabels(x, y) {
  return x.ticks.map((tick) => svg("text", { x: `${x.at(tick)}%`, y, dy: 16, "text-anchor": "middle" }, x.label(tick)));
}

// Axes around paths that are drawn in a square of 100 by 100, with y upwards.
function frame(height, x, y, paths) {
  const rules = y.ticks.flatMap((tick) => {
    const level = `${100 - y.at(tick)}%`;
    return [
      svg("line", { x2: "100%", y1: level, y2: level, class: "rule" }),
      svg("text", { x: -6, y: level, dy: 4, "text-anchor": "end" }, y.label(tick)),
    ];
  });
  const square = svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
    svg("g", { transform: "matrix(1 0 0 -1 0 100)" }, paths));
  return html("div", { class: "frame" }, svg("svg", { height }, rules, tickLabels(x, "100%"), square));
}

// Each system's difference from the baseline or, if there is none, its mean.
function drawIntervals({ set, measure, against }) {
  const baseline = data.baselines.includes(against) ? against : data.baselines[0];
  const isDifference = measure.tests.some((test) => test.other === baseline);
  const sets = data.sets.length <= MARKS.length ? data.sets : [...new Set([set, data.sets.at(set.members ? 0 : -1)])];
  const series = sets.flatMap((each) => {
    const own = counterpart(each, measure);
    if (!own) return [];
    const name = own.name === measure.name ? each.name : `${each.name}, ${own.name}`;
    return { name, points: isDifference ? own.tests.filter((test) => test.other === baseline) : own.means };
  });
  const points = series.flatMap((each) => each.points);
  const x = scale([...points.flatMap((point) => [point.low, point.value, point.high]), isDifference ? 0 : NaN], measure);
  const at = (value) => `${x.at(value)}%`;
  const ordered = series.toReversed().flatMap((each) => each.points.toSorted((a, b) => measure.sign * (b.value - a.value)));
  const rows = [...new Set(ordered.map((point) => point.system))].flatMap((system) => {
    const lines = x.ticks.map((tick) => (
      svg("line", { x1: at(tick), x2: at(tick), y2: "100%", class: isDifference && tick === 0 ? "" : "rule" })
    ));
    const intervals = series.flatMap((each, i) => {
      const point = each.points.find((own) => own.system === system);
      if (!point || point.value === null) return [];
      const y = `${(100 * (i + 1)) / (series.length + 1)}%`;
      return svg("g", { class: `series-${i}` },
        svg("title", {}, `${each.name}: ${figure(point.value, measure)}`),
        svg("line", { x1: at(point.low ?? point.value), x2: at(point.high ?? point.value), y1: y, y2: y, "stroke-width": 1.5 }),
        mark(i, at(point.value), y, point.verdict !== 0));
    });
    return [html("span", {}, breakable(data.systems[system])), svg("svg", { height: 12 + 9 * series.length }, lines, intervals)];
  });
  const title = isDifference ? `Difference in ${measure.name} from ${data.systems[baseline]}` : `${measure.name} of each system`;
  let key = `Lines are ${data.confidence} intervals.`;
  if (points.every((point) => point.low === null)) key = "This measure has no intervals.";
  else if (isDifference) key += " A filled mark is significant by its adjusted p-value; the intervals are not adjusted.";
  else if (data.systems.length > 1) key += " Systems whose lines overlap can still differ significantly.";
  if (measure.sign < 0) key += " Lower is better.";
  if (data.hasModel) key += " These are estimates, from a model's labels corrected by people's.";
  find("#intervals").replaceChildren(
    html("figcaption", {}, title),
    html("div", { class: "key" }, series.map((each, i) => legend(`series-${i}`, mark(i, 20, 5, true), each.name))),
    html("div", { class: "rows" }, rows, html("span"), svg("svg", { height: 20 }, tickLabels(x, 0))),
    html("p", { class: "key" }, key),
  );
}

// The sorted per-query differences or, of a single system, its values.
function drawBars({ measure, system, against }, rows) {
  const key = against === null ? "value" : "difference";
  const sorted = rows.map((row) => row[key]).filter(Number.isFinite).sort((a, b) => b - a);
  const y = scale([0, ...sorted], measure);
  const areas = [Math.max, Math.min].map((side, i) => {
    const steps = sorted.map((value, place) => `V${y.at(side(value, 0))}H${(100 * (place + 1)) / sorted.length}`);
    return svg("path", { d: `M0 ${y.at(0)}${steps.join("")}V${y.at(0)}Z`, class: `area series-${measure.sign < 0 ? 1 - i : i}` });
  });
  const count = (sign) => sorted.filter((value) => Math.sign(value) === sign).length;
  let caption = `${measure.name} of each query, from the highest to the lowest.`;
  if (against !== null) {
    caption = `Each query's difference, sorted. ${data.systems[system]} is higher than ${data.systems[against]} `
      + `on ${count(1)}, equal on ${count(0)} and lower on ${count(-1)}.`;
  }
  if (measure.sign < 0) caption += " Lower is better.";
  find("#bars").replaceChildren(html("p", { class: "key" }, caption), frame(190, { ticks: [] }, y, areas));
}

// The chosen systems stand out, so that the curves stay legible however many there are.
function drawCurves({ set, system, against }) {
  find("#curves").hidden = !set.curves;
  if (!set.curves) return;
  const chosen = [system, against].filter((each) => each !== null);
  const rest = Object.keys(set.curves[0].lines).map(Number).filter((each) => !chosen.includes(each));
  const look = (each) => (chosen.includes(each) ? `curve series-${chosen.indexOf(each)}` : "curve rest");
  const entry = (each, name) => legend("", svg("line", { x2: 28, y1: 5, y2: 5, class: look(each) }), name);
  find("#curves h3").textContent = `Precision and recall on ${set.name}`;
  find("#curves .key").replaceChildren(
    ...chosen.map((each) => entry(each, data.systems[each])),
    rest.length ? entry(rest[0], "the other systems") : "",
    data.hasChunks ? "" : `Relevant: grade ${set.curves[0].rel ?? 1} or more.`,
  );
  find("#curves > div").replaceChildren(...set.curves.map((curve) => {
    const x = curve.name === "IPrec" ? scale(curve.x) : logScale(curve.x);
    const y = scale([0, ...Object.values(curve.lines).flat()], data);
    const paths = [...rest, ...chosen].map((each) => {
      const points = curve.lines[each].map((value, i) => `${x.at(curve.x[i])} ${y.at(value)}`);
      return svg("path", { d: `M${points.join("L")}h0.5`, class: look(each) }, svg("title", {}, data.systems[each]));
    });
    return html("figure", {}, html("figcaption", {}, CURVE_TITLES[curve.name]), frame(190, x, y, paths));
  }));
}
