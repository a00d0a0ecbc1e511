// Two texts side by side.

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
