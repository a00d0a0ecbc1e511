// Building elements and showing numbers. Data only ever becomes text nodes, never markup.

/** Sets attributes (functions become listeners) and appends children. */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child != null) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** A cell's value: integers past 53 bits arrive as {big: digits}. */
const exact = (cell) => (typeof cell?.big === "string" ? BigInt(cell.big) : cell);
const numbers = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const isText = (cell) => typeof cell === "string" || Array.isArray(cell);

/** A cell as text. An array is a list of lines. */
function show(cell) {
  if (cell == null) return "";
  if (Array.isArray(cell)) return cell.join("\n");
  return typeof cell === "string" ? cell : numbers.format(exact(cell));
}

const percent = (fraction) => `${(100 * fraction).toFixed(2)}%`;

const legend = (names) =>
  names.length < 2
    ? null
    : html("p", { class: "legend" }, names.map((name, kind) => html("span", {}, html("i", { class: `kind-${kind % 3}` }), name)));

const statusLine = (text) => html("p", { class: "status", "aria-live": "polite" }, text);
