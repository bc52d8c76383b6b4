// Where the book's links lead: the sidebar, the map, the glossary, and addresses that have moved.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { open, site, wholeBook } from "./browser.mjs";

test("steps are folded under their chapter, until it is opened", async () => {
  const { page } = await open("14-preemption.html");
  const entry = (name) => page.locator(`.chapter a[href$="${name}.html"]`);
  const shown = () =>
    Promise.all(["15a-plain-channels", "16a-stacks"].map((it) => entry(it).isVisible()));
  assert.deepEqual(await shown(), [false, false]);
  await entry("16-runtime").click();
  await page.waitForURL(/16-runtime/);
  assert.deepEqual(await shown(), [false, true]);
  await page.locator(".chapter-fold-toggle").first().click();
  assert.deepEqual(await shown(), [true, true]);
});

test("an old link to a section that has moved arrives at it", async () => {
  const config = readFileSync(new URL("../book.toml", site), "utf8");
  const addresses = new Set([
    "15-channels.html#three-passes",
    "15-channels.html#exercise-15-1",
    "16-runtime.html#exercise-16-1",
    ...config.match(/(?<=^"\/)[^"]+/gm),
  ]);
  const { page } = await open("index.html");
  for (const address of addresses) {
    await page.goto(new URL(address, site).href, { waitUntil: "commit" });
    const [old, id] = address.split("#");
    await page.waitForURL((url) => !url.pathname.endsWith(old));
    assert.equal(await page.locator(":target").getAttribute("id"), id);
  }
  // A redirect must not take a reader away from a section that the old page has again.
  for (const [name, id] of [...addresses].map((it) => it.split("#"))) {
    assert.ok(!readFileSync(new URL(name, site), "utf8").includes(`id="${id}"`), `${name}#${id}`);
  }
});

/** Runs in a page. Follows each link, all of which are to that page, and says where it lands. */
function landings(links) {
  return links.map((link) => {
    if (location.href !== link) location.assign(link);
    const target = document.querySelector(":target");
    const next = target.nextElementSibling;
    const name = (next.querySelector("figcaption") ?? next).textContent;
    return { link, id: target.id, name, top: next.getBoundingClientRect().top };
  });
}

test("each link on the map lands on a listing of its file, or on its name", async () => {
  const { page: map } = await open("map.html");
  const links = await map.locator("main td a").evaluateAll((all) => all.map((it) => it.href));
  assert.ok(links.length > 100);
  for (const address of new Set(links.map((it) => it.split("#")[0]))) {
    const toThisPage = links.filter((it) => it.startsWith(address));
    // A tab for each page: one tab that is steered from link to link may stop answering.
    const { page } = await open(toThisPage[0]);
    for (const { link, id, name, top } of await page.evaluate(landings, toThisPage)) {
      assert.ok(id.endsWith(name.replace(/[/.]/g, "-")), `${link} lands on ${name}`);
      assert.ok(top >= 0 && top < 900, `${link} leaves it ${top} px down`);
    }
    await page.close();
  }
});

/**
 * Runs in the whole book. Gives each link of the page with this title, with the terms of its entry
 * and the sections of the chapter that it leads to. The first is the one that it opens.
 */
function entries(title) {
  const sections = [];
  for (const part of document.querySelector("main").children) {
    if (part.matches("h1, h2, h3")) {
      const chapter = part.matches("h1") ? part.textContent : sections.at(-1).chapter;
      sections.push({ chapter, id: part.id, parts: [] });
    }
    if (!part.matches(".whole-diff, .exercise, .offer, .race")) sections.at(-1)?.parts.push(part);
  }
  const within = ({ parts }, selector) => parts.flatMap((it) => [...it.querySelectorAll(selector)]);
  const texts = (elements) => elements.map((it) => it.textContent);
  const own = sections.filter((it) => it.chapter === title);
  return own
    .flatMap((it) => within(it, "td a, p:has(> strong) > a"))
    .map((link) => {
      const entry = link.closest("tr, p");
      const opened = sections.find((it) => `#${it.id}` === link.hash);
      const others = sections.filter((it) => it.chapter === opened.chapter && it !== opened);
      return {
        link: `${link.textContent} ${link.hash}`,
        term: entry.firstElementChild.textContent,
        names: texts([...entry.firstElementChild.querySelectorAll("code")]),
        goNames: texts([...entry.querySelectorAll("td:nth-child(3) code")]),
        sections: [opened, ...others].map((it) => ({
          id: it.id,
          text: texts(it.parts).join(" "),
          stressed: [
            ...texts(within(it, "em, strong")),
            it.parts[0].textContent.replace(/^(\d+\w?\.|The|An?) /, ""),
          ],
          listed: texts(within(it, ".listing code")).join("\n"),
        })),
      };
    });
}

/** What is wrong with a link. Where a chapter `defines` the term, a section that `has` it will not do. */
function fault(entry, term, defines, has) {
  const homes = entry.sections.filter(defines);
  const [opened] = entry.sections;
  if (homes.length ? homes.includes(opened) : has(opened)) return [];
  const better = (homes.length ? homes : entry.sections.filter(has)).map((it) => it.id);
  return [`${term}: ${entry.link}, but it is in [${better}]`];
}

/** Matches a term in any of its forms: "starve" matches "starving". */
function anyForm(term) {
  const stems = term
    .split(/[\s–-]+/)
    .map((word) => word.replace(/(?<=\w{3})(e|ed|ing|ion|s)$/, ""));
  return `\\b${stems.join("\\w*[\\s–-]*")}${term.length > 2 ? "\\w*" : "s?\\b"}`;
}

const book = await wholeBook();

test("each link in the glossary opens the section that brings in its term", async () => {
  const all = await book.evaluate(entries, "Glossary");
  assert.ok(all.length > 100);
  const faults = all.flatMap((entry) => {
    const [term] = entry.term.split(/, |\./).sort((a, b) => b.length - a.length);
    const defines = (it) =>
      it.stressed.some((words) => RegExp(`^${anyForm(term)}$`, "i").test(words));
    return fault(entry, term, defines, (it) => RegExp(anyForm(term), "i").test(it.text));
  });
  assert.deepEqual(faults, []);
});

test("each link in the table of names opens the section that lists its name", async () => {
  const all = await book.evaluate(entries, "Our names and Go’s");
  assert.ok(all.length > 70);
  const faults = all.flatMap((entry) => {
    // Some of our things have no name in the code, and are known by their last word, or by Go's name.
    const names = entry.names.map((it) => it.split("::").at(-1));
    if (!names.length) {
      const words = RegExp(
        [anyForm(entry.term.split(" ").at(-1)), ...entry.goNames].join("\\b|\\b"),
        "i",
      );
      return fault(
        entry,
        entry.term,
        () => false,
        (it) => words.test(it.text),
      );
    }
    return names.flatMap((name) => {
      const defines = (it) => RegExp(`\\b(fn|struct|enum|const) ${name}\\b`).test(it.listed);
      return fault(entry, name, defines, (it) => RegExp(`\\b${name}\\b`).test(it.text));
    });
  });
  assert.deepEqual(faults, []);
});
