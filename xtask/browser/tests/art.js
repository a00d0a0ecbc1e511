// The pages on ART profiles.
import assert from "node:assert/strict";
import { test } from "node:test";
import { all, assertFacts, number, report, rows, scratch, search, section, write } from "./support.js";

const dump = () => report`art dump art/app.apk`;
const diff = () => report`art diff art/app.apk art/app-next.apk`;
const compile = () => report`art compile --apk art/app.apk -o ${scratch("art.prof")} ${write("rules.txt", "HSLorg/tunes/Player;-><init>()V\nLorg/tunes/Player;\nPLorg/tunes/Gone;->a()V\n")}`;

test("art dump: the page has the figures of the text", async () => {
  const { page, text } = await dump();
  const headings = ["Methods", "Hot", "Start-up", "Post-start-up", "Inline caches", "Classes"];
  const shown = (await rows(section(page, "Coverage of each dex"))).map((row) => headings.map((heading) => row[heading]));
  const printed = all(text, /(\d+) methods.*: (\d+) hot, (\d+) start-up, (\d+) post-start-up; (\d+) inline.*\n +(\d+) class/);
  assert.deepEqual(shown, printed);
  const sums = [0, 1, 2, 5].map((column) => printed.reduce((sum, dex) => sum + number(dex[column]), 0));
  await assertFacts(page, ["Methods", "Hot", "Start-up", "Classes"], sums.join(" "), /(\d+) (\d+) (\d+) (\d+)/);
});

test("art diff: the page has the figures of the text", async () => {
  const { page, text } = await diff();
  await assertFacts(page, ["Methods added", "Methods removed", "Methods changed"], text, /methods: (\d+) added, (\d+) removed, (\d+) changed/);
  await assertFacts(page, ["Classes added", "Classes removed"], text, /classes: (\d+) added, (\d+) removed/);
  const names = (await rows(section(page, "Methods and classes"))).map((row) => [row.Name]);
  assert.deepEqual(names, all(text, /^ {2}\+ [HSP]* +(L.*)$/));
});

test("art compile: the page has the figures of the text", async () => {
  const { page, text } = await compile();
  await assertFacts(page, ["Rules", "Matched", "Methods", "Classes"], text, /matched \d+ of (\d+) rules \((.*?)\).*?(\d+) methods?.*?(\d+) class/);
  assert.deepEqual((await rows(section(page, "Unmatched rules"))).map((row) => [row.Line]), all(text, /rules\.txt:(\d+): /));
});

test("H, S and P are explained wherever they are shown", async () => {
  for (const [run, title] of [[dump, "Classes"], [diff, "Methods and classes"], [compile, "Unmatched rules"]]) {
    const { page } = await run();
    assert.match(await section(page, title).innerText(), /H is hot.*S ran during start-up.*P ran after/);
  }
});

test("a class is found however it is spelled", async () => {
  const { page } = await dump();
  const spellings = ["Player ", " player", "Lorg/tunes/Player;", "org/tunes/Player", "org.tunes.Player", "HSPLorg/tunes/Player;-><init>()V"];
  for (const [title, heading, name] of [["Classes", "Class", "org.tunes.Player"], ["Packages", "Package", "org.tunes"]]) {
    for (const query of spellings.slice(0, title === "Classes" ? undefined : -1)) {
      await search(section(page, title)).fill(query);
      assert.deepEqual((await rows(section(page, title))).map((row) => row[heading]), [name], query);
    }
  }
  const changes = section((await diff()).page, "Methods and classes");
  await search(changes).fill("org.tunes.codec.Aac decode");
  assert.deepEqual((await rows(changes)).map((row) => row.Name), ["Lorg/tunes/codec/Aac;->decode()I"]);
});
