// The tests: of the chosen pair in words, and of all pairs as a table or a matrix.
const MAX_SYSTEMS_IN_A_TABLE = 4;
const OUTCOMES = {
  1: { className: "better", symbol: "▲", words: "significantly better than" },
  0: { className: "", symbol: "·", words: "not significantly different from" },
  "-1": { className: "worse", symbol: "▼", words: "significantly worse than" },
};
const WITHOUT_DIRECTION = {
  1: { className: "", symbol: "▲", words: "significantly higher than" },
  0: OUTCOMES[0],
  "-1": { className: "", symbol: "▼", words: "significantly lower than" },
};

const CONFLICT = { ...OUTCOMES[0], words: "different by the test, but not in the direction of the means, from" };

function outcome(measure, test) {
  if (test.rejects && !test.verdict) return CONFLICT;
  return (measure.hasDirection ? OUTCOMES : WITHOUT_DIRECTION)[test.verdict * measure.sign];
}

const sides = (measure) => (measure.hasDirection ? "better (▲) or worse (▼)" : "higher (▲) or lower (▼)");
const span = (point, format, measure) => (point.low === null ? "n/a" : `${format(point.low, measure)} to ${format(point.high, measure)}`);

// A pair is tested once. The other direction is its mirror image.
function testOf(measure, system, other) {
  const test = measure.tests.find((each) => each.system === system && each.other === other);
  const mirror = measure.tests.find((each) => each.system === other && each.other === system);
  if (test || !mirror) return test;
  const minus = (value) => (value === null ? null : -value);
  const figures = { value: minus(mirror.value), low: minus(mirror.high), high: minus(mirror.low) };
  return { ...mirror, ...figures, verdict: -mirror.verdict, tally: mirror.tally.toReversed() };
}

// How many queries there are, and how they fall.
function extentOf(set, measure, system, test) {
  const extent = (set.extent ? `${set.name}: ${set.extent}.` : "") + (measure.isPercent ? ` ${measure.name} is in percent.` : "");
  if (!test) return extent;
  const [wins, ties, losses] = test.tally.map(counted);
  const tally = measure.hasDirection
    ? `wins on ${wins}, ties on ${ties} and loses on ${losses}`
    : `is higher on ${wins}, equal on ${ties} and lower on ${losses}`;
  return `${extent} ${data.hasModel ? "By people's labels, " : ""}${data.systems[system]} ${tally}.`;
}

function drawPair({ set, measure, system, against }) {
  const mean = (place) => measure.means.find((each) => each.system === place);
  const scores = (place) => `${data.systems[place]} scores ${data.hasModel ? "an estimated " : ""}${figure(mean(place).value, measure)}`;
  const test = testOf(measure, system, against);
  let text = `In ${measure.name} on ${set.name}, ${scores(system)}`;
  if (against !== null) text += ` and ${scores(against)}.`;
  else if (mean(system).low !== null) text += ` (${data.confidence} interval ${span(mean(system), figure, measure)}).`;
  else text += ".";
  if (test?.isSame) {
    text += " They are the same on every query.";
  } else if (test) {
    text += ` ${data.systems[system]} is ${outcome(measure, test).words} ${data.systems[against]}: `
      + `${signed(test.value, measure)} (unadjusted ${data.confidence} interval ${span(test, signed, measure)}, adjusted p = ${test.p}).`;
  } else if (against !== null) {
    text += " This difference was not tested.";
  }
  let power = "";
  if (test?.undetectable) {
    power = `With so few queries, one unadjusted t test has no chance of ${data.power} to find any possible difference.`;
  } else if (test?.detectable) {
    power = `One unadjusted t test has a chance of ${data.power} to find a true difference of ${figure(test.detectable, measure)}.`;
  }
  if (test?.needed) power += ` To find one of ${inUnit(data.detect, measure)} takes ${test.needed} queries.`;
  find("#pair").textContent = text;
  find("#extent").textContent = extentOf(set, measure, system, test);
  find("#required").replaceChildren(...measure.gate.filter((each) => each.system === system).map((each) => (
    html("p", { class: `gate ${each.verdict}` }, `This measure ${each.verdict} the gate here: ${each.reason}.`)
  )));
  find("#power").textContent = power;
}

function choosePair(system, against) {
  choose({ system: data.systems[system], against: data.systems[against] });
}

function testsTable({ measure, system, against }) {
  const headings = ["pair", "difference", `${data.confidence} interval`, "adjusted p", measure.hasDirection ? "win/tie/loss" : "higher/tie/lower"];
  return table(cells("th", headings), measure.tests.map((test, i) => {
    const { className, symbol } = outcome(measure, test);
    const name = `${data.systems[test.system]} − ${data.systems[test.other]}`;
    const row = cells("td", [
      button(`test-${i}`, breakable(name), () => choosePair(test.system, test.other)),
      `${test.verdict ? symbol : ""} ${signed(test.value, measure)}`,
      span(test, signed, measure),
      test.p,
      test.tally.join("/"),
    ]);
    row[1].className = className;
    const isChosen = [test.system, test.other].every((each) => each === system || each === against);
    return html("tr", { class: isChosen ? "chosen" : "" }, row);
  }));
}

function testsMatrix({ measure, system, against }) {
  const order = measure.means.toSorted((a, b) => measure.sign * (b.value - a.value)).map((each) => each.system);
  function cell(row, column) {
    const test = testOf(measure, row, column);
    if (!test) return html("td");
    const { className, symbol, words } = outcome(measure, test);
    const amount = html("span", { class: "amount" }, signed(test.value, { ...measure, digits: Math.max(measure.digits - 1, 1) }));
    const node = button(`cell-${row}-${column}`, [html("span", { class: test.verdict ? "" : "neither" }, symbol), amount], () => choosePair(row, column));
    node.title = `${data.systems[row]} is ${words} ${data.systems[column]} (adjusted p = ${test.p})`;
    node.tabIndex = -1; // the menus make the same choice in far fewer keystrokes
    return html("td", { class: row === system && column === against ? `${className} chosen` : className }, node);
  }
  const rows = order.map((row, i) => (
    html("tr", {}, cells("td", [`${i + 1}. ${data.systems[row]}`]), order.map((column) => cell(row, column)))
  ));
  return table(cells("th", ["system", ...order.map((_, i) => String(i + 1))]), rows, { class: "matrix" });
}

function drawPairs(choice) {
  const { set, measure } = choice;
  find("#pairs").hidden = !measure.tests.length;
  const isMatrix = !data.baselines.length && measure.means.length > MAX_SYSTEMS_IN_A_TABLE;
  find("#pairs h3").textContent = `The tests of ${measure.name} on ${set.name}`;
  find("#pairs .grid").replaceChildren(isMatrix ? testsMatrix(choice) : testsTable(choice));
  find("#pairs .key span").textContent = isMatrix
    ? `The row's system is significantly ${sides(choice.measure)} than the column's, or else neither. A cell chooses its pair.`
    : `The first system is significantly ${sides(choice.measure)}. The intervals are not adjusted. The last column counts queries.`;
}
