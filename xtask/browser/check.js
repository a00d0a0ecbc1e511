// Opens report pages in Chromium and uses them as a reader would.
// usage: CHROMIUM=… node check.js PAGE...
// Beside each page it leaves screenshots, and it prints a table row with the size and load time.
// A page whose name starts with "hostile" must show HOSTILE_NAME from the environment as text.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { basename } from "node:path";
import { launch, open } from "./chromium.js";

const MAX_BYTES = 10_000_000;

async function checkTable(section) {
  const rows = section.locator(":scope > .scroll > table > tbody > tr");
  const search = section.locator(":scope > .toolbar > input");
  if ((await rows.count()) < 2) return;
  const headings = section.locator(":scope > .scroll > table > thead th");
  const numeric = (await headings.evaluateAll((all) => all.map((heading) => heading.className))).indexOf("count");
  if (numeric >= 0) {
    for (const sign of [-1, 1]) {
      await headings.nth(numeric).locator("button").press("Enter");
      const cells = await rows.evaluateAll((all, column) => all.map((row) => row.children[column].textContent), numeric);
      const values = cells.filter((cell) => cell !== "").map((cell) => Number(cell.replaceAll(",", "")));
      assert.deepEqual(values, values.toSorted((a, b) => sign * (a - b)), "a column sorts by value");
    }
  }
  const name = (await rows.last().locator("td.text").first().textContent()).slice(0, 80);
  await search.fill("no name is like this");
  assert.equal(await rows.count(), 0, "a search hides other rows");
  await search.fill(name.split("\n")[0]);
  assert.ok((await rows.count()) > 0, "a search finds its row");
  await search.fill("");
}

async function checkFlame(section, page) {
  const boxes = section.locator(".flame button");
  await boxes.first().focus();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  assert.equal(await page.evaluate(() => document.activeElement.style.width), "100%", "Enter zooms in");
  const zoomOut = section.getByRole("button", { name: "Zoom out" });
  assert.ok(await zoomOut.isEnabled());
  const name = await page.evaluate(() => document.activeElement.textContent);
  await page.keyboard.press("Escape");
  assert.ok(await zoomOut.isDisabled(), "Escape zooms out");
  await section.locator("input").fill(name);
  assert.ok((await section.locator(".found").count()) > 0, "a search marks boxes");
}

async function checkHeat(section) {
  await section.locator(".heat").focus();
  assert.equal(await section.locator(".chosen").count(), 1, "the keyboard reaches the cells");
}

async function check(browser, path) {
  const trouble = [];
  const page = await open(browser, path, trouble);
  // The page's own clock starts with the navigation.
  const untilDrawn = () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
  const seconds = (await page.evaluate(untilDrawn)) / 1000;
  const bytes = statSync(path).size;
  assert.deepEqual(trouble, []);
  assert.ok(bytes < MAX_BYTES, `${bytes} bytes`);
  const sections = await page.locator("main > section").all();
  assert.ok(sections.length > 0, "the page is drawn");

  const openers = page.locator(".opener");
  if ((await openers.count()) > 0) {
    await openers.first().press("Enter");
    assert.equal(await page.locator("td.detail").count(), 1, "Enter opens a row");
  }
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await page.evaluate(() => document.activeElement.blur());
  await page.screenshot({ path: path.replace(/html$/, "light.png"), fullPage: true });
  const light = await background();
  await page.locator("#theme").click();
  assert.notEqual(await background(), light, "the theme changes");
  await page.screenshot({ path: path.replace(/html$/, "dark.png"), fullPage: true });
  if (basename(path).startsWith("hostile")) {
    assert.ok((await page.locator("main").textContent()).includes(process.env.HOSTILE_NAME), "the name is shown as it is");
    assert.equal(await page.locator("img").count(), 0);
  }
  if ((await openers.count()) > 0) await openers.first().click();

  for (const section of sections) {
    await { table: checkTable, flame: checkFlame, heat: checkHeat }[await section.getAttribute("data-kind")]?.(section, page);
  }
  assert.deepEqual(trouble, []);
  const leftOut = (await page.locator("main > section > .left-out").count()) > 0 ? "yes" : "no";
  console.log(`| ${basename(path, ".html")} | ${(bytes / 1e6).toFixed(2)} MB | ${seconds.toFixed(2)} s | ${leftOut} |`);
  await page.close();
}

const pages = process.argv.slice(2);
const browser = await launch();
try {
  for (const path of pages) await check(browser, path).catch((cause) => Promise.reject(new Error(path, { cause })));
} finally {
  await browser.close();
}
