// The flame graph, with its root at the top. Only boxes wide enough to see are drawn; the keyboard
// and the search reach the others by zooming to them.

const FLAME_ROW = 22;
const FLAME_MIN_WIDTH = 0.002;
const FLAME_MAX_BOXES = 4000;
const FLAME_HELP = "Click a box to zoom. Arrow keys move, Enter zooms, Escape zooms out.";

/** The root, and all other nodes with each after its parent. */
function flameTree(total, items) {
  const makeNode = (index, parent, label, cell, kind) =>
    ({ index, parent, label, cell, kind, value: Number(exact(cell)), depth: parent ? parent.depth + 1 : 0, children: [] });
  const root = makeNode("", null, "all", total, 0);
  const nodes = [];
  for (const [parent, label, cell, kind] of items) {
    const node = makeNode(nodes.length, nodes[parent] ?? root, label, cell, kind);
    node.parent.children.push(node);
    nodes.push(node);
  }
  return { root, nodes };
}

/** Where the boxes go when `zoomed` fills the width: [node, left, width], its callers first. */
function flameLayout(zoomed) {
  const callers = [];
  for (let above = zoomed.parent; above; above = above.parent) callers.push([above, 0, 1]);
  const queue = [[zoomed, 0, 1]];
  for (const [node, left] of queue) {
    let offset = left;
    for (const child of node.children) {
      const width = child.value / (zoomed.value || 1);
      if (width >= FLAME_MIN_WIDTH && queue.length < FLAME_MAX_BOXES) queue.push([child, offset, width]);
      offset += width;
    }
  }
  return [...callers.reverse(), ...queue];
}

/** Shades the room of the children that have no boxes, which would otherwise look like the node's own samples. */
function shadeThinBoxes(layout, zoomed, boxes) {
  const shades = [];
  for (const [node, left] of layout.filter(([node]) => node.depth >= zoomed.depth)) {
    const widthOf = (children) => children.reduce((sum, child) => sum + child.value, 0) / (zoomed.value || 1);
    const thin = node.children.filter((child) => !boxes.has(child));
    const width = widthOf(thin);
    if (width < FLAME_MIN_WIDTH) continue;
    const start = left + widthOf(node.children) - width;
    const text = `${show(thin.length)} more, too thin to draw`;
    const style = `top:${(node.depth + 1) * FLAME_ROW}px;left:${100 * start}%;width:${100 * width}%`;
    shades.push(html("i", { class: "thin", style, title: text }, width > 0.1 ? text : ""));
  }
  return shades;
}

/** The nodes that match, and their value in all. A match below another is part of that one's value. */
function flameMatches(nodes, words) {
  const found = new Set();
  const covered = new Set();
  let value = 0;
  for (const node of words.length > 0 ? nodes : []) {
    if (holdsAll((node.text ??= searchable(node.label)), words)) found.add(node);
    if (found.has(node) && !covered.has(node.parent)) value += node.value;
    if (found.has(node) || covered.has(node.parent)) covered.add(node);
  }
  return { found, value };
}

function drawFlame({ title, total, unit, kinds }, items, toolbar, state) {
  const { root, nodes } = flameTree(total, items);
  const findMatches = () => flameMatches(nodes, searchWords(state.get("search")));
  let zoomed = nodes[state.get("zoom")] ?? root;
  let matches = findMatches();
  let currentMatch = -1;
  let boxes = new Map();

  const canvas = html("div");
  const status = statusLine(FLAME_HELP);
  const summary = html("p", { class: "note matches", "aria-live": "polite" });
  const share = (value) => percent(value / (root.value || 1));
  const describe = (node) => `${show(node.cell)} ${unit} (${share(node.value)})  ${node.label}`;

  const drawBox = (node, left, width) => {
    const isAbove = node === root || node.depth < zoomed.depth;
    const tell = () => (status.textContent = describe(node));
    return html("button", {
      class: matches.found.has(node) ? "found" : isAbove ? "above" : `kind-${node.kind % 3}`,
      style: `top:${node.depth * FLAME_ROW}px;left:${100 * left}%;width:${100 * width}%`,
      tabindex: node === zoomed ? 0 : -1,
      title: describe(node),
      click: () => {
        zoom(node);
        boxes.get(node).focus();
      },
      keydown: (event) => move(event, node),
      focus: tell,
      mouseenter: tell,
    }, width > 0.02 ? node.label : "");
  };
  /** Underlines the nearest box above each match that has none of its own, and counts those matches. */
  const markHiddenMatches = () => {
    const nearestBox = new Map([[root, boxes.get(root)]]);
    for (const node of nodes) nearestBox.set(node, boxes.get(node) ?? nearestBox.get(node.parent));
    const hidden = [...matches.found].filter((node) => !boxes.has(node));
    for (const node of hidden) nearestBox.get(node).classList.add("hides-found");
    return hidden.length;
  };
  const describeMatches = () => {
    const count = matches.found.size;
    if (count === 0) return state.get("search").trim() ? "No matches." : "";
    const text = `${show(count)} ${count === 1 ? "match" : "matches"}, with ${share(matches.value)} of all ${unit}.`;
    const hidden = markHiddenMatches();
    return `${text}${hidden > 0 ? ` ${show(hidden)} out of view, below the underlined boxes.` : ""} Enter goes to the next.`;
  };
  const draw = () => {
    const layout = flameLayout(zoomed);
    boxes = new Map(layout.map(([node, left, width]) => [node, drawBox(node, left, width)]));
    canvas.replaceChildren(...boxes.values(), ...shadeThinBoxes(layout, zoomed, boxes));
    // One more row, for the shades below the deepest boxes.
    canvas.style.height = `${(layout.at(-1)[0].depth + 2) * FLAME_ROW}px`;
    summary.textContent = describeMatches();
    zoomOut.disabled = zoomed === root;
    next.hidden = matches.found.size === 0;
  };
  const zoom = (node) => {
    zoomed = node;
    state.set("zoom", node.index);
    draw();
  };
  /** The box of `node`, after zooming as far as it takes for it to have one. */
  const reveal = (node) => {
    if (!boxes.has(node)) zoom(node.value >= FLAME_MIN_WIDTH * node.parent.value ? node.parent : node);
    return boxes.get(node);
  };
  const move = (event, node) => {
    const siblings = node.parent?.children ?? [];
    const at = siblings.indexOf(node);
    // Above the zoom only one child is drawn, and that is the way back down.
    const below = node.children.find((child) => boxes.has(child)) ?? node.children[0];
    const targets = { ArrowUp: node.parent, ArrowDown: below, ArrowLeft: siblings[at - 1], ArrowRight: siblings[at + 1], Escape: root };
    if (!(event.key in targets)) return;
    event.preventDefault();
    if (event.key === "Escape") zoom(root);
    if (targets[event.key]) reveal(targets[event.key]).focus();
  };
  const goToMatch = (step) => {
    const found = [...matches.found];
    if (found.length === 0) return;
    currentMatch = currentMatch < 0 && step < 0 ? found.length - 1 : (currentMatch + step + found.length) % found.length;
    const node = found[currentMatch];
    canvas.querySelector(".current")?.classList.remove("current");
    const box = reveal(node);
    box.classList.add("current");
    box.scrollIntoView({ block: "nearest" });
    status.textContent = `Match ${show(currentMatch + 1)} of ${show(found.length)}: ${describe(node)}`;
  };

  const search = searchBox(title, state, () => {
    matches = findMatches();
    currentMatch = -1;
    status.textContent = FLAME_HELP;
    draw();
  });
  search.addEventListener("keydown", (event) => {
    if (event.key === "Enter") goToMatch(event.shiftKey ? -1 : 1);
    if (event.key === "Escape") zoom(root);
  });
  const next = html("button", { class: "control", click: () => goToMatch(1) }, "Next match");
  const backToRoot = () => {
    zoom(root);
    boxes.get(root).focus();
  };
  const zoomOut = html("button", { class: "control", click: backToRoot }, "Zoom out");
  toolbar.append(next, zoomOut, search);
  draw();
  // A link may lead to a box that is deeper than the frame is tall.
  const frame = html("div", { class: "flame" }, canvas);
  requestAnimationFrame(() => (frame.scrollTop = Math.max(0, zoomed.depth * FLAME_ROW - frame.clientHeight / 2)));
  return [legend(kinds), summary, frame, status];
}
