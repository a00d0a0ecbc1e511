// The pages on JIT listings.
import assert from "node:assert/strict";
import { test } from "node:test";
import { all, assertFacts, facts, number, openRow, report, rows, scratch, search, section, write } from "./support.js";

const listing = (name, bytes, code = `mov eax, ${bytes}`) => `; Assembly listing for method ${name}\n  ${code}\n; Total bytes of code ${bytes}\n`;

async function assertTotals(page, text, remark = "") {
  await assertFacts(page, [`Code Size, base${remark}`, `Code Size, diff${remark}`], text, /bytes of base: (\d+).*\n.*of diff: (\d+)/);
  const [delta, share] = all(text, /bytes of delta: (\d+) \((.*) of base\)/)[0];
  assert.equal((await facts(page))["Code Size, change"], `+${delta} (+${share})`);
}

test("jit: the page has the figures of the text", async () => {
  const { page, text } = await report`jit --base jit/base --diff jit/diff --geomean`;
  await assertTotals(page, text);
  await assertFacts(page, ["Methods improved", "Methods regressed"], text, /total methods .*\((\d+) improved, (\d+) regressed/);
  await assertFacts(page, ["Geometric mean, common methods"], text, /common methods: (\S+)/);
  const files = (await rows(section(page, "Code Size: files"))).map((row) => [number(row.Change), row.File, number(row.Relative)]);
  assert.deepEqual(files, all(text, /^ +(-?\d+) : (\S+) \((\S+) %/).map(([delta, file, share]) => [Number(delta), file, Number(share)]));
  const methods = await rows(section(page, "Code Size: methods"));
  for (const [delta, share, name] of all(text, /^ +(-?\d+) \( ?(\S+) % of base\) : \S+ - (.+)$/)) {
    const row = methods.find((row) => row.Method === name);
    assert.deepEqual([row.Change, row.Relative].map(number), [delta, share].map(Number));
  }
  const textOnly = await rows(section(page, "Files that changed only in text"));
  assert.deepEqual(textOnly.map((row) => [row.File, row["Changed lines"]]), all(text, /^(\S+) had (\d+) diffs/));
});

test("overridden totals and the note are on the page", async () => {
  const { page, text } = await report`jit --base jit/base --diff jit/diff --note ${"a subset"}
    --override-total-base-metric 10000 --override-total-diff-metric 10014`;
  assert.match(text, /0\.14 % of base/);
  await assertTotals(page, text, " (overridden)");
  assert.equal((await facts(page)).Note, "a subset");
});

test("files on one side only are listed", async () => {
  for (const name of ["base/both", "diff/both", "base/gone", "diff/new"]) write(`sides/${name}.dasm`, listing("m", 4));
  const { page } = await report`jit --base ${scratch("sides/base")} --diff ${scratch("sides/diff")}`;
  const listed = await rows(section(page, "Files on one side only"));
  assert.deepEqual(listed.map((row) => [row.File, row["Only in"]]), [["gone.dasm", "base"], ["new.dasm", "diff"]]);
});

test("the worst regressions open to their assembly, whatever else changed more", async () => {
  const many = (count, name, bytes) => Array.from({ length: count }, (_, index) => listing(`${name}${index}`, bytes)).join("");
  const base = write("many/base.dasm", many(400, "better", 9000) + many(200, "worse", 1000) + listing("worst", 1000) + listing("doubled", 2));
  const diff = write("many/diff.dasm", many(400, "better", 1000) + many(200, "worse", 1010) + listing("worst", 1020) + listing("doubled", 4));
  const { page } = await report`jit --base ${base} --diff ${diff}`;
  const table = section(page, "Code Size: methods");
  assert.equal((await rows(table))[0].Method, "worst");
  await openRow(table, "worst");
  assert.match(await table.locator(".added").first().innerText(), /mov eax, 1020/);
  await search(table).fill("doubled");
  await openRow(table, "doubled");
  assert.match(await table.locator(".added").first().innerText(), /mov eax, 4/);
});

test("jit --tree: the page has the figures of the text", async () => {
  const { page, text } = await report`jit --tree jit/base`;
  await assertFacts(page, ["Code Size", "Methods", "Files"], text, /Total bytes: (\d+) in (\d+) methods of (\d+) files/);
  const shown = (await rows(section(page, "Code Size: largest methods"))).map((row) => [row["Code Size"], row.Method]);
  assert.deepEqual(shown, all(text, /^ +(\d+) \(.*\) : \S+ - (.+)$/));
});
