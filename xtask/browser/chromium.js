// Starting Chromium, and opening a local page in it.
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"];

export const launch = () => chromium.launch({ executablePath: process.env.CHROMIUM, args: FLAGS });

/** Opens the file at `path`. Errors, console messages and requests for anything else go to `trouble`. */
export async function open(browser, path, trouble) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, colorScheme: "light" });
  const url = pathToFileURL(path).href;
  page.on("console", (message) => trouble.push(message.text()));
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("request", (request) => request.url().split("#")[0] === url || trouble.push(`a request for ${request.url()}`));
  await page.goto(url);
  return page;
}
