// Tables. Each drawing function takes a section's head, its items, its toolbar and its state.
// A row is [cells, the sections that it opens to, its mark]; the last two are optional.

const ROWS_AT_A_TIME = 25;
/** Text of up to this length is not wrapped where there is room. */
const SHORT_TEXT = 30;
/** Puts "app.c:9" before "app.c:10". */
const textOrder = new Intl.Collator("en", { numeric: true });

function tableCell(cell, kind) {
  const value = exact(cell);
  if (value == null || isText(value) || kind === "text" || kind === "count") {
    const text = show(cell);
    return html("td", { class: text.length <= SHORT_TEXT ? `${kind} short` : kind }, text);
  }
  if (kind === "share") return html("td", { class: kind, style: `--fill:${percent(Math.min(value, 1))}` }, percent(value));
  const sign = value > 0 ? "+" : "";
  if (kind === "difference") return html("td", {}, sign + show(cell));
  if (kind === "points") return html("td", {}, sign + (100 * value).toFixed(2));
  const text = sign + (kind === "relative" ? percent(value) : show(cell));
  return html("td", { class: value > 0 ? "worse" : value < 0 ? "better" : null }, text);
}

/** Orders two cells. Empty ones come last in either direction. */
function compareCells(first, second, direction) {
  const [a, b] = [exact(first), exact(second)];
  if (a == null || b == null) return (a == null) - (b == null);
  if (isText(a) || isText(b)) return direction * textOrder.compare(show(a), show(b));
  return direction * ((a > b) - (a < b));
}

const rowText = (row) => (row.text ??= searchable(row[0].filter(isText).map(show).join(" ")));

/** Whether a table inside `row` has a match. Its rows count as members: `org.tunes` + `.` + `Player`. */
function holdsInside(row, words) {
  const holds = (inner) => holdsAll(`${rowText(row)}.${rowText(inner)}`, words);
  return (row[1] ?? []).some((detail) => detail.head.kind === "table" && detail.items.some(holds));
}

function columnMeanings(columns) {
  const explained = columns.filter(([, , meaning]) => meaning);
  if (explained.length === 0) return null;
  return html("ul", { class: "meanings" }, explained.map(([heading, , meaning]) => html("li", {}, html("b", {}, heading), `: ${meaning}`)));
}

function drawTable({ title, columns }, items, toolbar, state) {
  const body = html("tbody");
  const count = html("span", { class: "note", "aria-live": "polite" });
  const openRows = new Set(state.get("open").split("_").filter(Boolean).map(Number));
  const rowLimit = () => Number(state.get("rows")) || ROWS_AT_A_TIME;

  /** The elements of one row: itself, and its details if it is open. */
  const drawRow = (index) => {
    const [cells, details, mark] = items[index];
    const row = html("tr", { class: mark ? "marked" : null }, cells.map((cell, column) => tableCell(cell, columns[column][1])));
    const name = row.querySelector("td.text") ?? row.firstChild;
    if (mark) name.append(html("span", { class: "mark" }, mark));
    if (!details) return [row];
    const drawDetails = () => {
      const sections = details.map((detail, number) => drawSection(detail, state.within(`${index}.${number}`)));
      return html("tr", {}, html("td", { class: "detail", colspan: cells.length }, sections));
    };
    const toggle = () => {
      if (openRows.delete(index)) {
        row.nextSibling.remove();
      } else {
        openRows.add(index);
        row.after(drawDetails());
      }
      opener.setAttribute("aria-expanded", openRows.has(index));
      state.set("open", [...openRows].join("_"));
    };
    const opener = html("button", { class: "opener", "aria-expanded": openRows.has(index), click: toggle }, name.textContent);
    name.replaceChildren(opener);
    return openRows.has(index) ? [row, drawDetails()] : [row];
  };

  // The setting is the column's number from 1, negative for a falling order.
  const sorting = () => ({ column: Math.abs(state.get("sort")) - 1, direction: Math.sign(state.get("sort")) });
  const inOrder = () => {
    const { column, direction } = sorting();
    const indices = [...items.keys()];
    return columns[column] ? indices.sort((a, b) => compareCells(items[a][0][column], items[b][0][column], direction)) : indices;
  };
  let sorted = inOrder();
  /** The rows that match by their own text, then those that only hold a match. */
  const matches = () => {
    const words = searchWords(state.get("search"));
    if (words.length === 0) return sorted;
    const matchesItself = (index) => holdsAll(rowText(items[index]), words);
    return [...sorted.filter(matchesItself), ...sorted.filter((index) => !matchesItself(index) && holdsInside(items[index], words))];
  };
  const update = () => {
    const found = matches();
    body.replaceChildren(...found.slice(0, rowLimit()).flatMap(drawRow));
    more.hidden = found.length <= rowLimit();
    count.textContent = found.length === 0 ? "No rows" : more.hidden ? "" : `${show(rowLimit())} of ${show(found.length)} rows`;
    const { column, direction } = sorting();
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    headings[column]?.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  };
  const sortBy = (column) => {
    const current = sorting();
    const firstDirection = columns[column][1] === "text" ? 1 : -1;
    state.set("sort", (column + 1) * (current.column === column ? -current.direction : firstDirection));
    sorted = inOrder();
    update();
  };
  const showMore = () => {
    state.set("rows", 4 * rowLimit());
    update();
  };

  const more = html("button", { class: "control", click: showMore }, "Show more");
  const headings = columns.map(([heading, kind], column) =>
    html("th", { class: kind, scope: "col" }, html("button", { click: () => sortBy(column) }, heading)));
  if (items.length > 1) toolbar.append(searchBox(title, state, update));
  update();
  const table = html("table", {}, html("thead", {}, html("tr", {}, headings)), body);
  return [columnMeanings(columns), html("div", { class: "scroll" }, table), html("div", { class: "toolbar" }, more, count)];
}
