// Running pgokit, and reading its pages as they are drawn.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, afterEach } from "node:test";
import { launch, open } from "../chromium.js";

const { PGOKIT, FIXTURES, SCRATCH } = process.env;
const browser = await launch();
const trouble = [];
let pagesMade = 0;

after(() => browser.close());
afterEach(async () => {
  for (const context of browser.contexts()) await context.close();
  assert.deepEqual(trouble.splice(0), []);
});

export const fixture = (name) => join(FIXTURES, name);
export const scratch = (name) => join(SCRATCH, name);
export const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

/** Writes a scratch file, and gives its path. */
export function write(name, contents) {
  mkdirSync(dirname(scratch(name)), { recursive: true });
  writeFileSync(scratch(name), contents);
  return scratch(name);
}

/** Runs pgokit in fixtures/, and gives all that it printed. Use it as a tag: pgokit`show ${path}`. */
export function pgokit(texts, ...values) {
  const args = texts.flatMap((text, index) => [...text.split(/\s+/).filter(Boolean), ...values.slice(index, index + 1)]);
  const { stdout, stderr, error } = spawnSync(PGOKIT, args, { cwd: FIXTURES, encoding: "utf8" });
  assert.ifError(error);
  return stdout + stderr;
}

/** Like `pgokit`, with --html added. Gives the text and the open page of that one run. */
export async function report(texts, ...values) {
  const path = scratch(`page-${++pagesMade}.html`);
  const text = pgokit([...texts.slice(0, -1), `${texts.at(-1)} --html`, ""], ...values, path);
  assert.ok(existsSync(path), text);
  return { text, page: await open(browser, path, trouble) };
}

/** Opens the page's present address in a new window, as whoever is sent the link does. */
export async function followLink(page) {
  const other = await browser.newPage();
  other.on("pageerror", (error) => trouble.push(error.message));
  await other.goto(page.url());
  return other;
}

/** The section with this title, on a page or within an open row. */
export function section(parent, title) {
  const page = parent.page?.() ?? parent;
  const heading = page.locator(":scope > .toolbar > h2").and(page.getByText(title, { exact: true }));
  return parent.locator("section").filter({ has: heading });
}

export const facts = (page) =>
  page.locator(".facts > div").evaluateAll((all) => Object.fromEntries(all.map((fact) => [...fact.children].map((part) => part.textContent))));

/** The rows that a table shows, each as an object by heading. A marked row also has `mark`. */
export const rows = (table) =>
  table.locator(":scope > .scroll > table").evaluate((element) => {
    const headings = [...element.tHead.rows[0].cells].map((heading) => heading.textContent);
    const textOf = (cell) => [...cell.childNodes].filter((node) => node.className !== "mark").map((node) => node.textContent).join("");
    return [...element.tBodies[0].rows]
      .filter((row) => !row.cells[0].classList.contains("detail"))
      .map((row) => ({
        ...Object.fromEntries(headings.map((heading, column) => [heading, textOf(row.cells[column])])),
        mark: row.querySelector(".mark")?.textContent,
      }));
  });

export const search = (part) => part.locator(":scope > .toolbar > input");
export const sortBy = (table, heading) => table.locator(":scope > .scroll > table > thead").getByRole("button", { name: heading, exact: true }).click();
export const openRow = (table, name) => table.locator(".opener").getByText(name, { exact: true }).first().click();

/** The first number in a text such as "+1,234.5%". */
export function number(text) {
  const found = /[-+]?\d[\d,]*(\.\d+)?/.exec(text);
  assert.ok(found, `no number in "${text}"`);
  return Number(found[0].replaceAll(",", ""));
}

/** The groups of each match of `pattern` in `text`. There must be a match. */
export function all(text, pattern) {
  const found = [...text.matchAll(new RegExp(pattern, "gm"))].map((match) => match.slice(1));
  assert.ok(found.length > 0, `${pattern} is not in:\n${text}`);
  return found;
}

/** Asserts that the facts with these labels are the groups of `pattern` in `text`, as numbers. */
export async function assertFacts(page, labels, text, pattern) {
  const shown = await facts(page);
  assert.deepEqual(labels.map((label) => number(shown[label])), all(text, pattern)[0].map(number), labels.join(", "));
}
