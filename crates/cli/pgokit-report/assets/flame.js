// The flame graph, with its root at the top. Only boxes wide enough to see are drawn.

const FLAME_ROW = 22;
const FLAME_MIN_WIDTH = 0.002;
const FLAME_MAX_BOXES = 4000;

function drawFlame({ title, total, unit, kinds }, items, toolbar) {
  const makeNode = (parent, label, cell, kind) =>
    ({ parent, label, cell, kind, value: Number(exact(cell)), depth: parent ? parent.depth + 1 : 0, children: [] });
  const root = makeNode(null, "all", total, 0);
  const nodes = [];
  for (const [parent, label, cell, kind] of items) {
    const node = makeNode(nodes[parent] ?? root, label, cell, kind);
    node.parent.children.push(node);
    nodes.push(node);
  }

  let zoomed = root;
  let query = "";
  const canvas = html("div");
  const status = statusLine("Click a box to zoom. Arrow keys move, Enter zooms, Escape zooms out.");
  const share = (value) => percent(value / (root.value || 1));
  const describe = (node) => `${show(node.cell)} ${unit} (${share(node.value)})  ${node.label}`;
  const isFound = (node) => query !== "" && node !== root && node.label.toLowerCase().includes(query);
  const reset = html("button", { class: "control", click: () => zoom(root) }, "Zoom out");

  const step = (event, node) => {
    const siblings = node.parent?.children ?? [];
    const at = siblings.indexOf(node);
    const next = { ArrowUp: node.parent, ArrowDown: node.children[0], ArrowLeft: siblings[at - 1], ArrowRight: siblings[at + 1] };
    if (event.key === "Escape") zoom(root);
    if (!(event.key in next)) return;
    event.preventDefault();
    next[event.key]?.box?.focus();
  };
  const place = (node, left, width, colour) => {
    const tell = () => (status.textContent = describe(node));
    node.box = html("button", {
      class: isFound(node) ? "found" : colour,
      style: `top:${node.depth * FLAME_ROW}px;left:${100 * left}%;width:${100 * width}%`,
      tabindex: node === zoomed ? 0 : -1,
      title: describe(node),
      click: () => zoom(node),
      keydown: (event) => step(event, node),
      focus: tell,
      mouseenter: tell,
    }, width > 0.02 ? node.label : "");
    canvas.append(node.box);
  };
  const draw = () => {
    canvas.replaceChildren();
    for (let above = zoomed.parent; above; above = above.parent) place(above, 0, 1, "above");
    const queue = [[zoomed, 0, 1]];
    for (const [node, left, width] of queue) {
      place(node, left, width, node === root ? "above" : `kind-${node.kind % 3}`);
      let offset = left;
      for (const child of node.children) {
        const childWidth = child.value / (zoomed.value || 1);
        if (childWidth >= FLAME_MIN_WIDTH && queue.length < FLAME_MAX_BOXES) queue.push([child, offset, childWidth]);
        offset += childWidth;
      }
    }
    canvas.style.height = `${(queue.at(-1)[0].depth + 1) * FLAME_ROW}px`;
    reset.disabled = zoomed === root;
  };
  const zoom = (node) => {
    zoomed = node;
    draw();
    node.box.focus();
  };
  const search = (text) => {
    query = text;
    draw();
    // A match below another match is part of that one's value already.
    let value = 0;
    for (const node of nodes) {
      node.isCovered = node.parent.isCovered || isFound(node);
      if (node.isCovered && !node.parent.isCovered) value += node.value;
    }
    status.textContent = query ? `Matches hold ${share(value)} of all ${unit}.` : "";
  };

  toolbar.append(reset, searchBox(title, search));
  draw();
  return [legend(kinds), html("div", { class: "flame" }, canvas), status];
}
