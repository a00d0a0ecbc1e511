// What the reader did survives a reload, Back and a copied link.
import assert from "node:assert/strict";
import { test } from "node:test";
import { followLink, openRow, report, rows, search, section, sortBy } from "./support.js";

/** All that a reader can change on the page of a context-sensitive profile. */
async function view(page) {
  const graph = section(page, "Flame graph");
  const contexts = section(page, "Contexts");
  const lines = section(contexts, "Lines, hottest first");
  return {
    zoom: await graph.locator('.flame button[tabindex="0"]').getAttribute("title"),
    searches: [await search(graph).inputValue(), await search(contexts).inputValue()],
    found: await graph.locator(".found").count(),
    rows: await rows(contexts),
    lines: (await lines.count()) > 0 ? await rows(lines) : null,
  };
}

test("zoom, search, sort and open rows are kept in the address", async () => {
  const { page } = await report`sample show sample/monday.prof`;
  const graph = section(page, "Flame graph");
  const contexts = section(page, "Contexts");
  const views = [await view(page)];
  for (const step of [
    () => graph.getByRole("button", { name: "product", exact: true }).first().click(),
    () => search(graph).pressSequentially("number"),
    () => search(contexts).pressSequentially("factor "),
    () => sortBy(contexts, "Entry count"),
    () => contexts.getByRole("button", { name: "Show more" }).click(),
    () => openRow(contexts, "factor"),
    () => sortBy(section(contexts, "Lines, hottest first"), "Probe"),
  ]) {
    await step();
    views.push(await view(page));
    assert.notDeepEqual(views.at(-1), views.at(-2), `${step}`);
  }
  await page.getByRole("link", { name: "Contexts" }).click();
  assert.deepEqual(await view(await followLink(page)), views.at(-1), "a copied link");
  await page.reload();
  assert.deepEqual(await view(page), views.at(-1), "a reload");
  for (const earlier of views.reverse()) {
    await page.goBack();
    assert.deepEqual(await view(page), earlier, "Back");
  }
});
