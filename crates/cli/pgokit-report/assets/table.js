// Tables and diffs. Each drawing function takes a section's head, its items and its toolbar.

const ROWS_AT_A_TIME = 25;

function tableCell(cell, kind) {
  const value = exact(cell);
  if (value == null || typeof value === "string" || kind === "text" || kind === "count") {
    return html("td", { class: kind }, show(cell));
  }
  if (kind === "share") return html("td", { class: kind, style: `--fill:${percent(Math.min(value, 1))}` }, percent(value));
  const text = (value > 0 ? "+" : "") + (kind === "relative" ? percent(value) : show(cell));
  return html("td", { class: value > 0 ? "worse" : value < 0 ? "better" : null }, text);
}

function tableRow([cells, detail], columns) {
  const row = html("tr", {}, cells.map((cell, column) => tableCell(cell, columns[column][1])));
  if (!detail) return row;
  let opened = null;
  const toggle = () => {
    opened?.remove();
    opened = opened ? null : html("tr", {}, html("td", { class: "detail", colspan: cells.length }, drawSection(detail)));
    if (opened) row.after(opened);
    opener.setAttribute("aria-expanded", opened != null);
  };
  const holder = row.querySelector("td.text") ?? row.firstChild;
  const opener = html("button", { class: "opener", "aria-expanded": false, click: toggle }, holder.textContent);
  holder.replaceChildren(opener);
  return row;
}

/** Whether a row's text, or that of a table inside it, holds the query. */
function rowHolds([cells, detail], query) {
  if (cells.some((cell) => typeof cell === "string" && cell.toLowerCase().includes(query))) return true;
  return detail?.head.kind === "table" && detail.items.some((row) => rowHolds(row, query));
}

function drawTable({ title, columns }, items, toolbar) {
  let sorted = items;
  let query = "";
  let limit = ROWS_AT_A_TIME;
  const body = html("tbody");
  const count = html("span", { class: "note", "aria-live": "polite" });
  const more = html("button", { class: "control", click: () => update(limit * 4) }, "Show more");
  const update = (rows = limit) => {
    limit = rows;
    const found = query ? sorted.filter((row) => rowHolds(row, query)) : sorted;
    body.replaceChildren(...found.slice(0, limit).map((row) => tableRow(row, columns)));
    const isWhole = found.length <= limit;
    count.textContent = found.length === 0 ? "No rows" : isWhole ? "" : `${show(limit)} of ${show(found.length)} rows`;
    more.hidden = isWhole;
  };
  const sortBy = (column) => {
    const current = headings[column].getAttribute("aria-sort");
    const rising = current ? current === "descending" : columns[column][1] === "text";
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    headings[column].setAttribute("aria-sort", rising ? "ascending" : "descending");
    sorted = items.toSorted(([a], [b]) => {
      const [x, y] = [exact(a[column]), exact(b[column])];
      if (x == null || y == null) return (x == null) - (y == null);
      return ((x > y) - (x < y)) * (rising ? 1 : -1);
    });
    update();
  };
  const headings = columns.map(([heading, kind], column) =>
    html("th", { class: kind, scope: "col" }, html("button", { click: () => sortBy(column) }, heading)));
  const search = (text) => {
    query = text;
    update(ROWS_AT_A_TIME);
  };
  if (items.length > 1) toolbar.append(searchBox(title, search));
  update();
  const table = html("table", {}, html("thead", {}, html("tr", {}, headings)), body);
  return [html("div", { class: "scroll" }, table), html("div", { class: "toolbar" }, more, count)];
}

function drawDiff({ sides }, items) {
  const side = (text, change, mark) => html("td", { class: text == null ? null : change }, text == null ? "" : mark + text);
  const row = (item) => {
    if (item == null) return html("tr", {}, html("td", { class: "gap", colspan: 2 }, "⋯"));
    if (typeof item === "string") return html("tr", {}, side(item, null, "  "), side(item, null, "  "));
    if (item[2]) return html("tr", {}, side(item[0], null, "  "), side(item[1], null, "  "));
    return html("tr", {}, side(item[0], "removed", "- "), side(item[1], "added", "+ "));
  };
  const head = html("thead", {}, html("tr", {}, sides.map((name) => html("th", { scope: "col" }, name))));
  return [html("table", { class: "diff" }, head, html("tbody", {}, items.map(row)))];
}
