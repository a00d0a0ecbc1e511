// Draws the page from its embedded data and the settings in its URL.

function drawSection({ head, items, leftOut }, state) {
  const draw = { table: drawTable, diff: drawDiff, flame: drawFlame, bars: drawBars, curve: drawCurve, heat: drawHeat }[head.kind];
  const toolbar = html("div", { class: "toolbar" }, html("h2", {}, head.title));
  const which = head.lastItems ? `${show(leftOut)} ${head.lastItems}` : `last ${show(leftOut)} items`;
  const missing = `Left out to keep this page small: the ${which}, of ${show(leftOut + items.length)}.`;
  return html("section", { "data-kind": head.kind },
    toolbar,
    head.note ? html("p", { class: "note" }, head.note) : null,
    draw(head, items, toolbar, state),
    leftOut > 0 ? html("p", { class: "left-out" }, missing) : null);
}

function drawWarnings({ warnings, moreWarnings }) {
  if (warnings.length === 0) return null;
  const lines = moreWarnings > 0 ? [...warnings, `and ${show(moreWarnings)} more`] : warnings;
  return html("ul", { class: "warnings", "aria-label": "Warnings", tabindex: 0 }, lines.map((line) => html("li", {}, line)));
}

function drawFact([label, value]) {
  const text = show(value);
  return html("div", {}, html("dt", {}, label), html("dd", { class: text.length > 40 ? "long" : null }, text));
}

function switchTheme() {
  const root = document.documentElement.dataset;
  const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = isDark ? "light" : "dark";
  pageState.set("theme", root.theme);
}

function drawPage() {
  const drawn = sections.map((section, index) => drawSection(section, pageState.within(index)));
  // Following the link itself would replace the other settings in the URL.
  const goTo = (event, index) => {
    event.preventDefault();
    pageState.set("section", index);
    drawn[index].scrollIntoView();
  };
  const link = (section, index) => html("a", { href: `#section=${index}`, click: (event) => goTo(event, index) }, section.head.title);
  document.documentElement.dataset.theme = pageState.get("theme");
  document.body.replaceChildren();
  fill(document.body, {}, [
    html("header", {},
      html("div", {}, html("h1", {}, head.title), html("p", { class: "subject" }, head.subject)),
      html("button", { class: "control", id: "theme", click: switchTheme }, "Light / dark")),
    html("nav", {}, sections.map(link)),
    drawWarnings(head),
    html("dl", { class: "facts" }, head.facts.map(drawFact)),
    html("main", {}, drawn),
  ]);
  return drawn;
}

const { head, sections } = JSON.parse(document.getElementById("data").textContent);
const pageState = stateOf("");
document.title = `${head.title}: ${head.subject}`;
drawPage()[pageState.get("section")]?.scrollIntoView();
addEventListener("popstate", () => {
  reloadSettings();
  drawPage();
});
