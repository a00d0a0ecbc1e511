// The pages on code layout.
import assert from "node:assert/strict";
import { test } from "node:test";
import { all, assertFacts, facts, number, report, rows, scratch, section, write } from "./support.js";

const shop = () => report`layout order --symbols layout/shop.map --calls layout/callgrind.out --page-size 4096 -o ${scratch("shop.order")}`;

/** Asserts that each line "far calls: X before, Y after" is two facts, and gives the lines' names. */
async function assertFigures({ page, text }) {
  const shown = await facts(page);
  const lines = all(text, /^([a-z -]+): +(.+) before, (.+?) after/);
  for (const [name, before, after] of lines) {
    const label = name[0].toUpperCase() + name.slice(1);
    assert.deepEqual([shown[`${label} before`], shown[`${label} after`]], [before, after]);
  }
  return lines.map(([name]) => name);
}

test("layout order: the page has the figures of the text", async () => {
  assert.deepEqual(await assertFigures(await shop()), ["far calls", "hot pages"]);
  const trace = write("shop.trace", "# pgokit trace 1\nrun 1 shop\n0 0 serve\n0 0 run\n");
  const startup = await report`layout order --symbols layout/shop --trace ${trace} -o ${scratch("startup.order")}`;
  assert.ok((await assertFigures(startup)).includes("start-up pages"));
});

test("layout report: the page has the figures of the text", async () => {
  const { page, text } = await report`layout report --symbols layout/shop.map --calls layout/callgrind.out --page-size 4096`;
  await assertFacts(page, ["Calls"], text, /^ENTRIES TOTAL .*\| +(\d+) \| +\S+$/);
  await assertFacts(page, ["Far calls"], text, /^FAR \(CROSS-PAGE\) CALLS .* (\S+)$/);
  const shown = (await rows(section(page, "Heaviest far calls"))).map((row) => [String(number(row.Calls)), row.Caller, row.Callee]);
  assert.deepEqual(shown, all(text.split("| NEAR (INTRA-PAGE)")[0], /(\d+) \| (\w+) -> (\w+)$/));
});

test("the map has as many hot cells as the page says, and the terms are explained", async () => {
  const { page } = await shop();
  const shown = await facts(page);
  for (const title of ["Hot pages before", "Hot pages after"]) {
    assert.equal(await section(page, title).locator('.heat i[style*="--heat"]').count(), number(shown[title]));
    assert.match(await section(page, title).innerText(), /A hot page holds/);
  }
  assert.match(await page.locator("main").innerText(), /A call is near if .* and far otherwise/);
});

test("the warnings of the text are on the page", async () => {
  const { page, text } = await shop();
  assert.deepEqual(await page.locator(".warnings li").allInnerTexts(), all(text, /^warning: (.+)$/).flat());
});

test("calls that the order makes far are marked", async () => {
  const symbols = write("pairs.tsv", ["a", "b", "c", "d"].map((name, index) => `${name}\t2048\t16\t${2048 * index}\n`).join(""));
  const calls = write("pairs.calls", "a b 1\na c 1000\nb d 900\n");
  const { page } = await report`layout order --symbols ${symbols} --calls ${calls} --page-size 4096 --algorithm page-aware -o ${scratch("pairs.order")}`;
  const marks = async (title) => (await rows(section(page, title))).map((row) => [row.Caller, row.Callee, row.mark]);
  assert.deepEqual(await marks("Heaviest far calls before"), [["a", "c", "now near"], ["b", "d", "now near"]]);
  assert.deepEqual(await marks("Heaviest far calls after"), [["a", "b", "newly far"]]);
});
