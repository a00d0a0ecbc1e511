// Draws the page from its embedded data.

function drawSection({ head, items, leftOut }, id) {
  const draw = { table: drawTable, diff: drawDiff, flame: drawFlame, bars: drawBars, curve: drawCurve, heat: drawHeat }[head.kind];
  const toolbar = html("div", { class: "toolbar" }, html("h2", {}, head.title));
  const missing = `Left out to keep this page small: the last ${show(leftOut)} of ${show(leftOut + items.length)} items.`;
  return html("section", { id, "data-kind": head.kind },
    toolbar,
    head.note ? html("p", { class: "note" }, head.note) : null,
    draw(head, items, toolbar),
    leftOut > 0 ? html("p", { class: "left-out" }, missing) : null);
}

function switchTheme() {
  const settings = document.documentElement.dataset;
  const isDark = settings.theme ? settings.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  settings.theme = isDark ? "light" : "dark";
}

const { head, sections } = JSON.parse(document.getElementById("data").textContent);
document.title = `${head.title}: ${head.subject}`;
document.body.append(
  html("header", {},
    html("div", {}, html("h1", {}, head.title), html("p", { class: "subject" }, head.subject)),
    html("button", { class: "control", id: "theme", click: switchTheme }, "Light / dark")),
  html("nav", {}, sections.map((section, index) => html("a", { href: `#section-${index}` }, section.head.title))),
  html("dl", { class: "facts" }, head.facts.map(([label, value]) => html("div", {}, html("dt", {}, label), html("dd", {}, show(value))))),
  html("main", {}, sections.map((section, index) => drawSection(section, `section-${index}`))));
