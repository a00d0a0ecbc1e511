// Bars, curves and heat maps.

function drawBars({ series, unit }, items) {
  const longest = items.reduce((most, [, values]) => Math.max(most, ...values), 0) || 1;
  const gap = unit.startsWith("%") ? "" : " ";
  const bar = (value, kind) =>
    html("div", { class: "bar" }, html("i", { class: `kind-${kind % 3}`, style: `--length:${value / longest}` }), `${show(value)}${gap}${unit}`);
  const rows = items.flatMap(([label, values]) => [html("div", { class: "text" }, label), html("div", {}, values.map(bar))]);
  return [legend(series), html("div", { class: "bars" }, rows)];
}

function drawCurve({ title, axes }, items) {
  if (items.length === 0) return [];
  const [width, height, left, right, top, bottom] = [720, 300, 70, 40, 24, 46];
  const scale = (index, from, to) => {
    const values = items.map((item) => item[index]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const rough = (high - low || 1) / 6;
    const step = [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(rough))).find((step) => step >= rough);
    const first = Math.floor(low / step);
    const steps = Math.max(1, Math.ceil(high / step) - first);
    const ticks = Array.from({ length: steps + 1 }, (_, tick) => (first + tick) * step);
    return { at: (value) => from + ((value / step - first) / steps) * (to - from), ticks };
  };
  const [x, y] = [scale(1, left, width - right), scale(2, height - bottom, top)];
  const text = (content, atX, atY, anchor, more) => svg("text", { x: atX, y: atY, "text-anchor": anchor, ...more }, content);
  const status = statusLine("Point at a mark, or move to it with Tab, for its figures.");
  let labelled = -Infinity;
  const point = ([label, atX, atY]) => {
    const description = `${label}: ${axes[0]} ${show(atX)}; ${axes[1]} ${show(atY)}`;
    const tell = () => (status.textContent = description);
    const hasRoom = Math.abs(x.at(atX) - labelled) > 40;
    if (hasRoom) labelled = x.at(atX);
    const mark = svg("circle", { cx: x.at(atX), cy: y.at(atY), r: 4.5, tabindex: 0, "aria-label": description, focus: tell, mouseenter: tell });
    return svg("g", {}, mark, hasRoom ? text(label, x.at(atX), y.at(atY) - 10, "middle") : null);
  };
  const chart = svg("svg", { class: "curve", viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": title },
    y.ticks.map((tick) => svg("line", { x1: left, x2: width - right, y1: y.at(tick), y2: y.at(tick) })),
    y.ticks.map((tick) => text(show(tick), left - 10, y.at(tick) + 4, "end")),
    x.ticks.map((tick) => text(show(tick), x.at(tick), height - bottom + 20, "middle")),
    text(axes[0], (left + width - right) / 2, height - 6, "middle"),
    text(axes[1], -(top + height - bottom) / 2, 12, "middle", { transform: "rotate(-90)" }),
    svg("polyline", { points: items.map(([, atX, atY]) => `${x.at(atX)},${y.at(atY)}`).join(" ") }),
    items.map(point));
  return [chart, status];
}

function drawHeat({ title, unit, hottest }, items) {
  const status = statusLine("Point at a cell, or move with the arrow keys, for its figures.");
  const cells = items.map(([, cell]) => {
    const heat = Math.log1p(Number(exact(cell))) / (Math.log1p(hottest) || 1);
    return html("i", { style: heat > 0 ? `--heat:${Math.min(100, 15 + 85 * heat * heat).toFixed(0)}%` : null });
  });
  let chosen = 0;
  const choose = (index) => {
    if (!cells[index]) return;
    cells[chosen].classList.remove("chosen");
    cells[(chosen = index)].classList.add("chosen");
    status.textContent = `${show(items[index][1])} ${unit}  ${items[index][0]}`;
  };
  const move = (event) => {
    const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    if (!step) return;
    event.preventDefault();
    choose(chosen + step);
  };
  const size = Math.max(4, Math.min(22, Math.floor(Math.sqrt(240000 / (items.length || 1)))));
  const grid = html("div", {
    class: "heat",
    style: `--cell:${size}px`,
    tabindex: 0,
    role: "group",
    "aria-label": title,
    keydown: move,
    focus: () => choose(chosen),
    mouseover: (event) => choose(cells.indexOf(event.target)),
  }, cells);
  return [grid, status];
}
