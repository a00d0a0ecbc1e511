// The page on one sample profile.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { all, assertFacts, fixture, number, openRow, pgokit, readJson, report, rows, scratch, search, section, sortBy, write } from "./support.js";

const LINES = "Lines, hottest first";
const demo = (binary = "demo/app") => report`sample gen --binary ${binary} --perfdata demo/perf.data -o ${scratch("demo.prof")}`;
const range = (length) => Array.from({ length }, (_, index) => index + 1);

test("gen: the page has the figures of the summary", async () => {
  const { page, text } = await demo();
  await assertFacts(page, ["Functions", "Samples"], text, /of (\d+) functions and (\d+) samples/);
  const shown = (await rows(section(page, "Functions"))).map((row) => [String(number(row.Samples)), row.Function]);
  assert.deepEqual(shown, all(text, /^ +[\d.]+% +(\d+) {2}(\S+)$/));
});

test("show: head samples and entry counts are each those of the text and the JSON", async () => {
  const profile = scratch("entries.prof");
  pgokit`sample gen --binary demo/app --perfdata demo/perf.data -o ${profile}`;
  const json = scratch("entries.json");
  const { page, text } = await report`sample show ${profile} --all-functions --hot-func-list --detailed-summary --report-json ${json}`;
  await assertFacts(page, ["Lines"], text, /Total number of blocks: (\d+)/);
  await assertFacts(page, ["Hot from a count of"], text, /max sample >= (\d+)/);
  const table = section(page, "Functions");
  const shown = await rows(table);
  const figures = (name, headings) => headings.map((heading) => number(shown.find((row) => row.Function === name)[heading]));
  for (const [name, total, head] of all(text, /^Function: (\w+): (\d+), (\d+),/)) {
    assert.deepEqual(figures(name, ["Samples", "Head samples"]), [total, head].map(Number));
  }
  for (const [share, hottest, entries, name] of all(text, /^ \d+ \(([\d.]+)%\) +(\d+) +(\d+) +(\w+)$/)) {
    assert.deepEqual(figures(name, ["Share", "Its count", "Entry count"]), [share, hottest, entries].map(Number));
  }
  for (const row of readJson(json).functions) {
    assert.deepEqual(figures(row.name, ["Samples", "Head samples", "Entry count", "Its count"]), [row.total, row.head, row.entries, row.max_count]);
  }
  assert.ok(shown.some((row) => row["Head samples"] !== row["Entry count"]));
  assert.match(await table.locator(".meanings").innerText(), /Head samples: the calls[^]*Entry count: how often/);
});

test("merge: the contexts are those that show lists, and add up by function", async () => {
  const merged = scratch("week.prof");
  const { page } = await report`sample merge sample/monday.prof sample/tuesday.prof -o ${merged}`;
  const text = pgokit`sample show ${merged} --brief`;
  await assertFacts(page, ["Contexts", "Samples"], text, /of (\d+) contexts and (\d+) samples/);
  const shown = (await rows(section(page, "Contexts"))).map((row) => [String(number(row.Samples)), `${row.Context} @ ${row.Function}`]);
  assert.deepEqual(shown.slice(0, 10), all(text, /^ +[\d.]+% +(\d+) {2}(.+)$/));
  const totals = section(page, "Totals by function");
  const sum = (await rows(totals)).reduce((sum, row) => sum + number(row.Samples), 0);
  assert.equal(sum, Number(all(text, /and (\d+) samples/)[0]));
  await openRow(totals, "number");
  assert.deepEqual((await rows(section(totals, "Called by"))).map((row) => row.Caller), ["factor"]);
});

test("the hottest line has its file, number, text and a mark, and callers are listed", async () => {
  const profile = write("spelling.prof", "by_spelling:90:7\n 2: 7\n 1: common_prefix:80\n  2.1: 50\n  3: 30\nby_count:20:9\n 3: 7 by_spelling:7\n");
  const { page } = await report`sample show ${profile} --binary demo/app`;
  const table = section(page, "Functions");
  const [row] = await rows(table);
  assert.deepEqual([row["Hottest line"], row["Its count"]], ["app.c:39", "50"]);
  await openRow(table, "by_spelling");
  assert.deepEqual((await rows(section(table, LINES))).map((line) => [line.Line, line.Source, line["Inlined from"], line.mark]), [
    ["app.c:39", "while (length < limit && a[length] == b[length])", "common_prefix", "hottest"],
    ["app.c:40", "length++;", "common_prefix", undefined],
    ["app.c:84", "return a->text[same] - b->text[same];", "", undefined],
  ]);
  assert.deepEqual((await rows(section(table, "Called by"))).map((caller) => [caller.Caller, caller.Calls]), [["by_count", "7"]]);
});

test("the page of gen has source lines without being asked", async () => {
  const source = readFileSync(fixture("demo/app.c"), "utf8").split("\n");
  const { page } = await demo();
  await openRow(section(page, "Functions"), "compress");
  const lines = (await rows(section(page, LINES))).filter((line) => line.Line);
  assert.ok(lines.length > 5);
  for (const line of lines) assert.equal(line.Source, source[number(line.Line) - 1].trim());
});

test("a source file that was edited since the build is not shown", async () => {
  write("edited/app.c", `// a new first line\n${readFileSync(fixture("demo/app.c"))}`);
  const { page } = await demo(write("edited/app", readFileSync(fixture("demo/app"))));
  assert.match(await page.locator(".warnings").innerText(), /app\.c has changed since/);
  await openRow(section(page, "Functions"), "by_spelling");
  const [hottest] = await rows(section(page, LINES));
  assert.match(hottest.Line, /^app\.c:\d+$/);
  assert.equal(hottest.Source, "");
});

test("a probe has the line of its code", async () => {
  const { page } = await report`sample gen --binary gen/walk --perfscript gen/walk.script -o ${scratch("walk.prof")}`;
  await openRow(section(page, "Functions"), "main");
  const line = (await rows(section(page, LINES))).find((line) => line["Inlined from"].startsWith("roll"));
  assert.equal(line.Source, "state = state * 1664525 + 1013904223;");
});

test("without checksums, source files are shown and other files are not", async () => {
  const notes = write("gcc/notes.txt", "private\nprivate\nprivate\n");
  const source = write("gcc/app.c", `int f(int x) {\n  return x * 3;\n}\n#line 1 "${notes}"\nint main(int argc, char **argv) {\n  return f(argc);\n}\n`);
  execFileSync("gcc", ["-g", source, "-o", scratch("gcc/app")]);
  const { page } = await report`sample show ${write("gcc/app.prof", "f:9:1\n 1: 9\nmain:1:1\n 1: 1\n")} --binary ${scratch("gcc/app")}`;
  for (const [name, line, text] of [["f", "app.c:2", "return x * 3;"], ["main", "notes.txt:2", ""]]) {
    await openRow(section(page, "Functions"), name);
    const [row] = await rows(section(page, LINES));
    assert.deepEqual([row.Line.split("/").at(-1), row.Source], [line, text]);
    await openRow(section(page, "Functions"), name);
  }
});

test("offsets sort as numbers", async () => {
  const { page } = await report`sample show ${write("offsets.prof", "f:10:1\n 2: 1\n 5.2: 2\n 5.10: 3\n 10: 4\n")}`;
  assert.equal((await rows(section(page, "Functions")))[0]["Hottest line"], "offset 10");
  await openRow(page, "f");
  await sortBy(section(page, LINES), "Offset");
  assert.deepEqual((await rows(section(page, LINES))).map((row) => row.Offset), ["2", "5.2", "5.10", "10"]);
});

test("call targets are all shown, or counted", async () => {
  const targets = (count) => range(count).map((index) => `target${index}:${index}`).join(" ");
  const { page } = await report`sample show ${write("targets.prof", `f:99:1\n 1: 50 ${targets(6)}\n 2: 40 ${targets(60)}\n`)}`;
  await openRow(page, "f");
  const [six, sixty] = (await rows(section(page, LINES))).map((row) => row.Calls.split("\n"));
  assert.deepEqual(six, range(6).reverse().map((index) => `target${index} ×${index}`));
  assert.deepEqual([sixty.length, sixty.at(-1)], [51, "and 10 rarer targets"]);
});

test("a long context keeps its function's name, and counts the callers that it leaves out", async () => {
  const callers = range(40).map((index) => `caller_${index}_${"x".repeat(120)}:1`);
  const { page } = await report`sample show ${write("long.prof", `[${callers.join(" @ ")} @ the_leaf]:9:1\n 1: 9\n`)}`;
  const [row] = await rows(section(page, "Contexts"));
  assert.equal(row.Function, "the_leaf");
  assert.equal(row.Context, ["(38 more)", ...callers.slice(38)].join(" @ "));
});

test("the lines that are left out are called the coldest, and are", async () => {
  const lines = range(300).map((line) => ` ${line}: ${line}\n`).join("");
  const { page } = await report`sample show ${write("many.prof", `f:45150:1\n${lines}`)}`;
  await openRow(page, "f");
  const table = section(page, LINES);
  assert.match(await table.locator(".left-out").innerText(), /the 100 coldest lines, of 300/);
  await sortBy(table, "Offset");
  assert.equal((await rows(table))[0].Count, "101");
  await search(table).fill("300");
  assert.equal((await rows(table))[0].mark, "hottest");
});
