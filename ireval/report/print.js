// Paper cannot unfold or scroll. So what is folded opens, and a table that is too wide is cut or shrunk.
const PRINTED_WIDTH = 620; // pixels between the margins of A4, less some to spare

// A copy of a table with only the columns at these places.
function withColumns(whole, places) {
  const part = whole.cloneNode(true);
  for (const each of part.querySelectorAll("colgroup")) each.remove();
  for (const row of part.rows) {
    let end = 0;
    for (const cell of [...row.cells]) {
      const start = end;
      end += cell.colSpan;
      const kept = places.filter((place) => start <= place && place < end).length;
      if (kept) cell.colSpan = kept;
      else cell.remove();
    }
  }
  return part;
}

// Tables that each fit the paper at full size, and each begin with the names.
function cutToFit(whole) {
  whole.style.width = "min-content";
  const row = [...whole.querySelector("tbody td").parentElement.cells]; // past a section's heading
  const widths = row.map((cell) => cell.offsetWidth);
  whole.style.width = "";
  const placesOfTag = (tag) => row.filter((cell) => cell.localName === tag).map((cell) => cell.cellIndex);
  const widthOf = (places) => places.reduce((sum, place) => sum + widths[place], 0);
  const parts = [];
  for (const place of placesOfTag("td")) {
    if (!parts.length || widthOf([...parts.at(-1), place]) > PRINTED_WIDTH) parts.push(placesOfTag("th"));
    parts.at(-1).push(place);
  }
  return parts.map((places) => withColumns(whole, places));
}

function prepareToPrint() {
  const folded = [...document.querySelectorAll("details:not([open])")];
  for (const each of folded) each.open = true;
  for (const each of document.querySelectorAll(".grid:not(#summary) table")) {
    each.style.width = "min-content";
    each.style.setProperty("--fit", Math.min(1, PRINTED_WIDTH / each.offsetWidth));
    each.style.width = "";
  }
  const whole = find("#summary table");
  const parts = html("div", {}, cutToFit(whole));
  whole.replaceWith(parts);
  addEventListener("afterprint", () => {
    for (const each of folded) each.open = false;
    parts.replaceWith(whole);
  }, { once: true });
}
