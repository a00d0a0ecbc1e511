// Reaching every box of a flame graph.
import assert from "node:assert/strict";
import { test } from "node:test";
import { report, search, section, write } from "./support.js";

const DEEP = Array.from({ length: 60 }, (_, level) => `level${level}:1`).join(" @ ");
const CONTEXTS = {
  "main:1 @ heavy": 500_000,
  "main:2 @ light:1 @ first": 100_000,
  "main:2 @ light:2 @ second": 50_000,
  "main:3 @ needle_thin": 1,
  [`main:1 @ heavy:1 @ ${DEEP} @ needle_deep`]: 200_000,
};

async function flame() {
  const text = Object.entries(CONTEXTS).map(([context, samples]) => `[${context}]:${samples}:1\n 1: ${samples}\n`);
  const { page } = await report`sample show ${write("flame.prof", text.join(""))}`;
  const graph = section(page, "Flame graph");
  const box = (name) => graph.locator(`.flame button[title$="  ${name}"]`);
  /** Presses each key, and gives the names of the boxes that the focus went to. */
  const press = async (...keys) => {
    const names = [];
    for (const key of keys) {
      await page.keyboard.press(key);
      names.push(await page.evaluate(() => document.activeElement.title.split("  ")[1]));
    }
    return names;
  };
  return { graph, box, press, zoomOut: graph.getByRole("button", { name: "Zoom out" }) };
}

test("after zooming, the arrow keys go up, down again and sideways", async () => {
  const { box, press } = await flame();
  await box("second").click();
  const path = await press("ArrowUp", "ArrowUp", "ArrowDown", "ArrowDown", "ArrowLeft", "ArrowUp", "ArrowRight", "Escape");
  assert.deepEqual(path, ["light", "main", "light", "second", "first", "light", "needle_thin", "all"]);
});

test("Escape in the search box empties it and zooms out", async () => {
  const { graph, box, zoomOut } = await flame();
  await box("light").click();
  await search(graph).fill("first");
  await search(graph).press("Escape");
  assert.equal(await search(graph).inputValue(), "");
  assert.ok(await zoomOut.isDisabled());
  assert.equal(await graph.locator(".found").count(), 0);
});

test("matches that are thin, deep or outside the zoom are counted, and Enter shows each", async () => {
  const { graph, box } = await flame();
  await box("light").click();
  await search(graph).fill("needle");
  assert.match(await graph.locator(".matches").innerText(), /^2 matches.* 2 out of view/);
  assert.equal(await box("main").and(graph.locator(".hides-found")).count(), 1);
  for (const name of ["needle_deep", "needle_thin"]) {
    await search(graph).press("Enter");
    const current = box(name).and(graph.locator(".found.current"));
    const isInView = await current.evaluate((element) => {
      const { x, y, width, height } = element.getBoundingClientRect();
      return width > 2 && document.elementFromPoint(x + width / 2, y + height / 2) === element;
    });
    assert.ok(isInView, name);
  }
});

test("boxes that are too thin to draw are counted in their place", async () => {
  const small = Array.from({ length: 1000 }, (_, index) => `small${index}:1:1\n 1: 1\n`).join("");
  const { page } = await report`sample show ${write("thin.prof", `large:1000:1\n 1: 1000\n${small}`)}`;
  const shade = page.locator(".flame .thin");
  assert.equal(await shade.innerText(), "1,000 more, too thin to draw");
  assert.deepEqual(await shade.evaluate(({ style }) => [style.left, style.width]), ["50%", "50%"]);
});
