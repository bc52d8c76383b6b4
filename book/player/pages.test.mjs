// The built book (`cargo lab book`) as a reader meets it: searched, copied, printed, on a phone.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { browser, open, phone, site } from "./browser.mjs";

const darkPhone = { ...phone, colorScheme: "dark" };

/** The contrast of an element's text with the nearest background, or with `paper`. */
function contrast(element, paper) {
  const light = (colour) => {
    const [r, g, b] = colour.match(/[\d.]+/g).map((it) => ((it / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  let behind = element;
  while (!paper && /, 0\)$/.test(getComputedStyle(behind).backgroundColor))
    behind = behind.parentElement;
  const ratio =
    light(getComputedStyle(element).color) /
    light(paper ?? getComputedStyle(behind).backgroundColor);
  return Math.max(ratio, 1 / ratio);
}

test("a search hit stays visible in a figure, and opens the fold that it is in", async () => {
  const { page } = await open("03-busy-poll.html?highlight=EAGAIN");
  await page.locator("main p mark").first().waitFor();
  assert.equal(await page.locator("svg mark").count(), 0);
  assert.ok(await page.locator("svg text", { hasText: "EAGAIN" }).first().isVisible());
  await page.goto(new URL("03-busy-poll.html?highlight=nonblocking", site).href);
  await page.locator("details mark").first().waitFor();
});

test("Go's name for a thing finds the section that teaches it", async () => {
  const { page } = await open("index.html?search=runnext");
  await page.locator("a[href*='#jumping-the-queue']").first().waitFor();
});

test("a transcript's button copies its commands and nothing else", async () => {
  const { page } = await open("15-select.html");
  await page.evaluate(() => (navigator.clipboard.writeText = (text) => (window.copied = text)));
  await page.locator(".terminals .copy").last().click();
  assert.equal(await page.evaluate(() => window.copied), "cargo lab try 15 many");
});

test("in print a dark theme is dark on white, folds are open, and nothing is parted", async () => {
  const paper = { width: 700, height: 1000 };
  const { page } = await open("introduction.html", { colorScheme: "dark", viewport: paper });
  await page.emulateMedia({ media: "print" });
  await page.evaluate(() => document.fonts.ready);
  const rows = await page
    .locator("samp")
    .evaluateAll((all) =>
      all.map((row) => [row.getClientRects().length, row.getBoundingClientRect().right < 700]),
    );
  assert.ok(rows.length > 10 && rows.every(([lines, fits]) => lines <= 1 && fits));

  await page.goto(new URL("02-threads.html", site).href);
  await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
  assert.ok(await page.locator("details .hljs-addition").first().isVisible());
  for (const part of ["main p", "main p code", ".listing .hljs-keyword", "samp"]) {
    const ratio = await page.locator(part).first().evaluate(contrast, "rgb(255, 255, 255)");
    assert.ok(ratio > 7, `${part} has a contrast of ${ratio}`);
  }
  const style = (it) => getComputedStyle(it).breakInside;
  assert.equal(await page.locator("figure.listing").first().evaluate(style), "avoid");
});

test("on a phone, labels and removed lines can be read", async () => {
  const { page } = await open("06-edge-triggered.html", darkPhone);
  const size = (text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a;
  assert.ok((await page.locator("svg .small text").first().evaluate(size)) >= 11);
  assert.ok((await page.locator(".hljs-deletion").first().evaluate(contrast, null)) >= 4.5);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);
});

test("on a phone, a wide table shows that there is more, and Right scrolls it", async () => {
  const { page } = await open("go-names.html", darkPhone);
  const table = page.locator(".table-wrapper").nth(1);
  const shadows = await table.evaluate((it) => getComputedStyle(it).backgroundAttachment);
  assert.equal(shadows, "local, local, scroll, scroll");
  for (const [name, part] of [
    ["go-names.html", ".table-wrapper >> nth=1"],
    ["16l-contexts.html", ".listing code >> nth=1"],
  ]) {
    await page.goto(new URL(name, site).href);
    await page.locator(part).click({ position: { x: 3, y: 3 } });
    await page.keyboard.press("ArrowRight");
    await page.waitForFunction(() => document.activeElement.scrollLeft > 0);
    assert.ok(page.url().endsWith(name));
  }
});

test("the glossary and the table of names link to sections", () => {
  for (const name of ["glossary.html", "go-names.html"]) {
    const main = readFileSync(new URL(name, site), "utf8").match(/<main>.*<\/main>/s)[0];
    assert.deepEqual(main.match(/href="\d[^"#]*"|<td>\d+[a-z]?<\/td>/g), null);
  }
});

test("a wrong address leads back to the book", async (context) => {
  const builder = fileURLToPath(new URL("../builder/target/debug/book-builder", import.meta.url));
  const server = spawn(builder, ["serve", fileURLToPath(site), "0"]);
  context.after(() => server.kill());
  const [banner] = await once(server.stdout, "data");
  const page = await browser.newPage();
  const response = await page.goto(`${String(banner).match(/http\S+/)[0]}no/such/page.html`);
  assert.equal(response.status(), 404);
  await page.getByText("start from the introduction").click();
  await page.waitForURL(/\d\/introduction\.html$/);
});
