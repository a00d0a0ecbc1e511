// The pages of optimize and compare.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { test } from "node:test";
import { all, facts, fixture, report, rows, scratch, section } from "./support.js";

async function assertSameAsText({ page, text }, runs) {
  const shown = await facts(page);
  const printed = all(text, /^(method|speed|median time|output|code size|applied|note|result|profile|program): +(.+)$/);
  // The progress lines come after the report in `text`, and one of them starts with "method:" too.
  assert.deepEqual(shown, Object.fromEntries(printed.reverse()));
  assert.equal((await rows(section(page, runs))).length, Number(all(shown.speed, /(\d+) pairs/)[0]));
}

test("compare: the page has the lines of the text", async () => {
  await assertSameAsText(await report`compare --budget 0 true true`, "Runs");
});

test("optimize: the page has the lines of the text", async () => {
  cpSync(fixture("calc"), scratch("calc"), { recursive: true });
  const run = await report`optimize --manifest-path ${scratch("calc/Cargo.toml")} --budget 0 --train ${"calc 20"}`;
  await assertSameAsText(run, "Runs of the method instrument");
});
