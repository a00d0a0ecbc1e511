// The page on two sample profiles.
import assert from "node:assert/strict";
import { test } from "node:test";
import { all, assertFacts, number, openRow, readJson, report, rows, scratch, section, sortBy, write } from "./support.js";

const steady = Array.from({ length: 30 }, (_, index) => `steady${index}:10000:1\n 1: 10000\n`).join("");
const growth = () => {
  const base = write("base.prof", `${steady}grows:100:1\n 1: 100 old_target:100\nshrinks:900:1\n 1: 900\n`);
  const test = write("test.prof", `${steady}grows:7000:1\n 1: 7000 new_target:7000\nshrinks:200:1\n 1: 200\n`);
  return report`sample overlap ${base} ${test}`;
};

test("overlap: the page has the figures of the text and the JSON", async () => {
  const json = scratch("overlap.json");
  const { page, text } = await report`sample overlap sample/monday.prof sample/tuesday.prof --function @ --json ${json}`;
  await assertFacts(page, ["Similarity", "Sample overlap"], text, /profile similarity: (.*)\n.*sample overlap: (.*)/);
  await assertFacts(page, ["Base samples", "Test samples"], text, /total samples in base profile: (\d+)\n.*: (\d+)/);
  for (const label of ["Function overlap", "Hot-function overlap", "Hot-block overlap"]) {
    await assertFacts(page, [label], text, `  ${label}: (.*)`);
  }
  const listed = all(text, /^(\S+%) +(\S+%) +(\S+%) +\S+ +\S+ +\S+ +(\d+) +(\d+) +(.+)$/);
  const inBoth = (await rows(section(page, "Contexts"))).filter((row) => row["Base samples"] && row["Test samples"]);
  assert.ok(inBoth.length > 10);
  for (const row of inBoth) {
    const shown = ["Base share", "Test share", "Similarity", "Base samples", "Test samples"].map((heading) => number(row[heading]));
    assert.deepEqual(shown, listed.find((line) => line[5] === `${row.Context} @ ${row.Function}`).slice(0, 5).map(number));
  }
  const totals = (await rows(section(page, "Totals by function"))).map((row) =>
    ({ name: row.Function, base: number(row["Base samples"]), test: number(row["Test samples"]) }));
  const written = readJson(json);
  assert.deepEqual(totals, written.totals_by_function);
  for (const side of ["base", "test"]) assert.equal(totals.reduce((sum, row) => sum + row[side], 0), written.samples[side]);
});

test("a function that grew is on the first screen, and its change is signed and sorts", async () => {
  const { page } = await growth();
  assert.equal(await section(page, "Largest changes").locator(".text").first().innerText(), "grows");
  const table = section(page, "Functions");
  const [first] = await rows(table);
  assert.deepEqual([first.Function, first.Change, first["Change in share"]], ["grows", "+6,900", "+2.25"]);
  assert.ok((await table.locator(".opener").first().boundingBox()).y < page.viewportSize().height);
  await sortBy(table, "Change");
  await sortBy(table, "Change");
  const [smallest] = await rows(table);
  assert.deepEqual([smallest.Function, smallest.Change], ["shrinks", "-700"]);
});

test("a line shows the calls of both sides", async () => {
  const { page } = await growth();
  await openRow(page, "grows");
  const [line] = await rows(section(page, "Lines, hottest first"));
  assert.deepEqual([line["Calls in base"], line["Calls in test"]], ["old_target ×100", "new_target ×7000"]);
});

test("nothing on the overlap page scrolls sideways at 640 px", async () => {
  for (const { page } of [await growth(), await report`sample overlap sample/monday.prof sample/tuesday.prof`]) {
    await page.setViewportSize({ width: 640, height: 900 });
    await page.locator(".opener").first().click();
    const overflows = await page.locator("html, .scroll").evaluateAll((all) => all.map((part) => part.scrollWidth - part.clientWidth));
    assert.deepEqual(overflows.filter((pixels) => pixels > 0), []);
  }
});
