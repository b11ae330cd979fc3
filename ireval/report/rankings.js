// One query's rankings, side by side.
const documents = new Map(data.documents);

function rankingOf(system, value, entries, level) {
  const heading = html("h4", {}, breakable(`${data.systems[system]}: ${value}`));
  if (!entries) return html("div", {}, heading);
  const item = ([id, grade, parts]) => {
    let kind = "";
    if (grade === null) kind = "unjudged";
    else if (level === null ? grade > 0 : grade >= level) kind = "relevant";
    const badge = html("span", { class: `grade ${kind}` }, String(grade ?? "?"));
    const text = parts?.map((part, i) => (i % 2 ? html("mark", {}, part) : part)) ?? documents.get(id) ?? "";
    return html("li", {}, badge, ` ${id}`, html("small", {}, text));
  };
  const [pieces, items] = [true, false].map((kind) => entries.filter((each) => Boolean(each[3]) === kind).map(item));
  const list = items.length ? html("ol", {}, items) : html("p", {}, "Nothing was retrieved.");
  if (!data.hasChunks) return html("div", {}, heading, list);
  return html("div", {}, heading, html("h5", {}, "Evidence"), html("ul", {}, pieces), html("h5", {}, "Chunks"), list);
}

function rankingsKey(set, measure, row, level) {
  const what = `${measure.name} on ${set.name}`;
  if (!data.hasRuns) return `${what}. The scores came without their runs, so there are no rankings.`;
  if (!row.rankings) return `${what}. This query's rankings were left out, to keep the page small.`;
  if (data.hasChunks) {
    return `${what}, its evidence, and the top ${listOf(set).depth} chunks. Marked: the evidence that is covered. `
      + "Filled: a chunk and a piece that match. … stands for text that is not shown.";
  }
  let key = `${what}, and the top ${listOf(set).depth} documents with their grades. `
    + `Filled: relevant, with a grade ${level === null ? "above 0" : `of ${level} or more`}.`;
  if (measure.rel === null && level > 1) key += ` That level does not apply to ${measure.name}.`;
  return `${key} ? is unjudged. A negative grade counts as unjudged in Unjudged, Bpref and infAP.`;
}

function drawRankings(choice) {
  const { set, measure, system, against, query } = choice;
  const row = query && queryRows(choice).find((each) => each.query === query);
  if (!row) {
    find("#rankings").close();
    return;
  }
  const level = measure.rel ?? listOf(set).rel;
  const sides = [[system, row.value], [against, row.other]].filter(([each]) => each !== null);
  find("#query").textContent = row.text ? `Query ${query}: ${row.text}` : `Query ${query}`;
  find("#rankings .key span").textContent = rankingsKey(set, measure, row, level);
  find("#rankings .sides").replaceChildren(...sides.map(([each, value]) => (
    rankingOf(each, figure(value, measure), row.rankings && (row.rankings[each] ?? []), level)
  )));
  if (!find("#rankings").open) find("#rankings").showModal();
}
