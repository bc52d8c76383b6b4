// Drives every player of the built book (`cargo lab book`) in headless Chromium, from file://.
// With SCREENSHOTS=folder it also saves a picture of each.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

const site = new URL("../book/", import.meta.url);
const traces = new URL("../traces/", import.meta.url);
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim(),
});
after(() => browser.close());

const pages = readdirSync(site).filter((name) => name.endsWith(".html") && name !== "print.html");

async function open(scenario, options = {}) {
  const marker = `data-scenario="${scenario}"`;
  const name = pages.find((page) => readFileSync(new URL(page, site), "utf8").includes(marker));
  assert.ok(name, `no page plays ${scenario}`);
  const page = await browser.newPage({ viewport: { width: 1200, height: 900 }, ...options });
  const problems = [];
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.message));
  page.on(
    "request",
    (request) => /^(file|data):/.test(request.url()) || problems.push(request.url()),
  );
  await page.clock.install();
  await page.goto(new URL(name, site).href);
  const player = page.locator(`[${marker}]`).first();
  const step = async () => Number(await player.locator("input").inputValue());
  return { page, player, problems, step };
}

for (const file of readdirSync(traces)) {
  const scenario = file.replace(".json", "");
  const { traceEvents } = JSON.parse(readFileSync(new URL(file, traces), "utf8"));
  const events = traceEvents.filter((entry) => entry.cat === "event");

  for (const [look, options] of Object.entries({
    desktop: { colorScheme: "light" },
    phone: { colorScheme: "dark", viewport: { width: 360, height: 800 } },
  })) {
    test(`${scenario} can be stepped through on a ${look}`, async () => {
      const { page, player, problems, step } = await open(scenario, options);
      const turningPoint = await player.locator(".still .sentence").textContent();
      await player.focus();
      for (const [index, { name, args }] of events.entries()) {
        await page.keyboard.press("ArrowRight");
        const seen = await player.evaluate((figure) => ({
          step: figure.querySelector("input").valueAsNumber,
          sentence: figure.querySelector(".live .sentence").textContent,
          overflows: figure.scrollWidth > figure.clientWidth,
          isShown: figure.querySelector(".live .chip.moved") !== null,
          running: figure.querySelector(".live .threads .chip.moved")?.textContent,
          onPoller: figure.querySelector(".live .card.parked .chip.moved")?.textContent,
        }));
        assert.deepEqual([seen.step, seen.overflows], [index + 1, false]);
        assert.match(seen.sentence, /^[A-Z].*\.$/);
        assert.doesNotMatch(seen.sentence, /undefined|NaN/);
        assert.equal(seen.isShown, "g" in args && name !== "end", seen.sentence);
        if (name === "run") assert.equal(seen.running, `G${args.g}`);
        if (name === "park")
          assert.deepEqual([seen.running, seen.onPoller], [undefined, `G${args.g}`]);
        if (process.env.SCREENSHOTS && seen.sentence === turningPoint) {
          await player.screenshot({ path: `${process.env.SCREENSHOTS}/${scenario}-${look}.png` });
        }
      }
      await page.keyboard.press("Home");
      assert.equal(await step(), 0);
      assert.deepEqual(problems, []);
      await page.close();
    });
  }
}

test("the buttons play, pause and step, and the slider scrubs", async () => {
  const { page, player, step } = await open("read");
  await page.clock.pauseAt(Date.now() + 3_600_000);
  await player.getByRole("button", { name: "Play" }).click();
  await page.clock.runFor(3300);
  assert.equal(await step(), 3);
  await player.getByRole("button", { name: "Pause" }).click();
  await page.clock.runFor(10_000);
  await player.getByRole("button", { name: "Step" }).click();
  assert.equal(await step(), 4);
  await player.locator("input").fill("2");
  await player.getByRole("button", { name: "Back" }).click();
  assert.equal(await player.locator(".live .sentence").textContent(), "The program starts G1.");
});

test("print has a still picture and no controls", async () => {
  const { page, player } = await open("hog");
  await page.emulateMedia({ media: "print" });
  assert.match(await player.locator(".still .sentence").innerText(), /^Sysmon/);
  assert.ok(await player.locator(".still .card").first().isVisible());
  assert.ok(!(await player.locator("button").first().isVisible()));
});
