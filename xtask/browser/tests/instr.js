// The pages on instrumentation profiles.
import assert from "node:assert/strict";
import { test } from "node:test";
import { all, assertFacts, report, rows, section, write } from "./support.js";

test("instr show: the page has the figures of the text", async () => {
  const { page, text } = await report`instr show instr/ir-22.profraw --brief`;
  await assertFacts(page, ["Functions", "Functions that ran", "Sum of counts"], text, /of (\d+) functions, of which (\d+) ran, and (\d+) counts/);
  const listed = all(text, /^ +[\d.]+% +(\d+) {2}(.+)$/);
  const shown = (await rows(section(page, "Functions"))).map((row) => [row["Sum of counts"], row.Function]);
  assert.deepEqual(shown.slice(0, listed.length), listed);
});

test("instr overlap: the page has the figures of the text, and the largest change first", async () => {
  const profile = (name, counts) =>
    write(name, `:ir\n${Object.entries(counts).map(([name, count]) => `${name}\n1\n1\n${count}\n\n`).join("")}`);
  const base = profile("base.proftext", { a: 5000, b: 4900, grows: 100 });
  const changed = profile("test.proftext", { a: 4500, b: 4500, grows: 1000 });
  const { page, text } = await report`instr overlap ${base} ${changed}`;
  await assertFacts(page, ["Functions that match", "Overlap of counters"], text, /functions overlap: (\d+)\n.*Edge profile overlap: (.*)/);
  const [first] = await rows(section(page, "Functions that match and ran in the test"));
  assert.deepEqual([first.Function, first.Change], ["grows", "+9.00"]);
});
