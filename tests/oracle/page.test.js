// Drives the page of `--html` by mouse, keyboard and touch, in Chromium and in Firefox.
// Playwright cannot drive a distribution's Firefox, so this uses Puppeteer.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import puppeteer from "puppeteer-core";

import { archive, CHROMIUM_FLAGS, folder, MARKUP, program, scratch, square, tilegate, write } from "./kit.js";

/** @typedef {import("puppeteer-core").Page} Page */

const WHOLE_TILE = 4608;
const DESKTOP = { width: 1300, height: 1400 };
const PHONE = { width: 390, height: 780 };

const [chromium, firefox] = await Promise.all([
  puppeteer.launch({
    executablePath: program("CHROMIUM", "chromium"),
    args: process.getuid() === 0 ? [...CHROMIUM_FLAGS, "--no-sandbox"] : CHROMIUM_FLAGS,
  }),
  puppeteer.launch({
    browser: "firefox",
    executablePath: program("FIREFOX", "firefox-esr"),
    extraPrefsFirefox: {
      // No request can leave this machine.
      "network.dns.disabled": true,
      "network.proxy.type": 0,
      // Back loads the page again, which is when a filter can be lost.
      "browser.sessionhistory.max_total_viewers": 0,
    },
  }),
]);
after(() => Promise.all([chromium.close(), firefox.close()]));

/**
 * Runs a command with `--html`.
 * @param {string} stem
 * @param {string[]} command
 * @returns {string} The URL of its page, less the content security policy, so that the escaping is what is tested.
 */
function pageOf(stem, ...command) {
  const name = `${stem}.html`;
  tilegate(...command, "--html", name);
  write(name, readFileSync(join(scratch, name), "utf8").replaceAll("Content-Security-Policy", "none"));
  return pathToFileURL(join(scratch, name)).href;
}

/**
 * A test in each browser, which also fails if the page makes a request or has an error.
 * @param {string} name
 * @param {{url: string, viewport?: object, browsers?: Record<string, import("puppeteer-core").Browser>}} options
 * @param {(page: Page) => Promise<void>} body
 */
function testPage(name, { url, viewport = DESKTOP, browsers = { chromium, firefox } }, body) {
  for (const [browserName, browser] of Object.entries(browsers)) {
    test(`${browserName}: ${name}`, async (context) => {
      const page = await browser.newPage();
      context.after(() => page.close());
      const troubles = [];
      page.on("request", (request) => /^data:|\.html(#.*)?$/.test(request.url()) || troubles.push(request.url()));
      page.on("pageerror", (error) => troubles.push(error.message));
      await page.setViewport(viewport);
      await page.goto(url);
      await body(page);
      assert.deepEqual(troubles, []);
    });
  }
}

/** @type {(page: Page, selector: string) => Promise<string[]>} The text of each match that can be seen. */
const texts = (page, selector) =>
  page.$$eval(selector, (nodes) => nodes.filter((node) => node.checkVisibility()).map((node) => node.textContent));

/** @type {(page: Page, selector: string) => Promise<number>} */
const count = async (page, selector) => (await texts(page, selector)).length;

/** @type {(page: Page, selector: string) => Promise<DOMRect & {centre: {x: number, y: number}}>} */
const boxOf = (page, selector) =>
  page.$eval(selector, (node) => {
    node.scrollIntoView({ block: "center" });
    const box = node.getBoundingClientRect().toJSON();
    return { ...box, centre: { x: Math.round(box.x + box.width / 2), y: Math.round(box.y + box.height / 2) } };
  });

/** @type {(page: Page, ...keys: string[]) => Promise<void>} */
async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/**
 * @param {Page} page
 * @returns {Promise<{x: number, y: number, side: number}>} The centre and width of a picture of the first tile.
 */
async function viewOf(page, picture = ".overlay") {
  const viewBox = await page.$eval(picture, (node) => node.getAttribute("viewBox"));
  const [left, top, side] = viewBox.split(" ").map(Number);
  return { x: Math.round(left + side / 2), y: Math.round(top + side / 2), side };
}

// One vertex moves by one unit, and a value turns into markup.
const nudged = [[1001, 1000], ...square(1000, 1000, 2000).slice(1)];
const before = archive("before", [[square(1000, 1000, 2000)]], { name: MARKUP });
const changed = archive("after", [[nudged]], { name: MARKUP, value: MARKUP });
tilegate("init", before);
tilegate("bless", before);

for (const command of [["regress", changed, "--against", before], ["check", changed]]) {
  const url = pageOf(command[0], ...command);
  testPage(`the page of ${command[0]} keeps text inert, and shows a move of one unit`, { url }, async (page) => {
    assert.match((await texts(page, "h1"))[0], /^(differs|mismatch)/);
    const cells = await texts(page, ".differences tbody tr:first-child td");
    assert.deepEqual(cells.slice(0, 3), [MARKUP, "0", `kind: "park" -> ${JSON.stringify(MARKUP)}`]);
    assert.equal(await page.evaluate("document.images.length + typeof hit"), "0undefined");

    assert.ok((await boxOf(page, ".marker")).width > 20);
    await page.click(".differences ::-p-text(moved by 1 unit)");
    assert.deepEqual(await viewOf(page), { x: 1001, y: 1000, side: 240 });
  });
}

write("corpus/before/dataset.toml", `archive = ${JSON.stringify(changed)}`);
const allUrl = pageOf("all", "check", "--all");
testPage("a dataset's page works within that of --all", { url: allUrl }, async (page) => {
  const found = await page.$eval("iframe", ({ contentDocument, contentWindow }) => {
    contentDocument.querySelector("[data-do=next]").click();
    return [contentDocument.querySelector("[aria-current] td").textContent, typeof contentWindow.hit];
  });
  assert.deepEqual(found, [MARKUP, "undefined"]);
});

testPage("the index of --all leads to a dataset", { url: allUrl }, async (page) => {
  assert.match((await texts(page, "nav tr"))[0], /^before\s+mismatch: .*1 tile changed/);
  await page.click("summary");
  assert.equal(await count(page, "iframe"), 0);
  await page.click("nav a");
  assert.equal(await count(page, ":target iframe"), 1);
});

// In one tile a lake goes, a park comes and 150 houses move. In a second a house moves, and a third tile goes.
// A zoom above them a pond comes.
const houses = (shift, count) =>
  Array.from({ length: count }, (_, id) => ({ id, rings: [square(id * 20 + shift, 100, 10)] }));
const lake = { rings: [square(2500, 2500, 1000)], attributes: { name: "Mere", kind: "lake", depth: 4, fish: "pike", tidal: "no" } };
const pond = { rings: [square(100, 3000, 100)], attributes: { kind: "pond" } };
const park = { rings: [square(500, 1500, 500)], attributes: { kind: "park" } };
const oldTown = folder("old-town", {
  "9/266/186": { building: houses(0, 150), water: [lake, pond], landuse: [] },
  "9/267/186": { building: houses(0, 1) },
  "9/267/187": { building: houses(0, 1) },
  "8/133/93": { landuse: [park] },
});
const newTown = folder("new-town", {
  "9/266/186": { building: houses(1, 150), water: [pond], landuse: [park] },
  "9/267/186": { building: houses(2, 1) },
  "8/133/93": { landuse: [park, pond] },
});
const url = pageOf("town", "regress", newTown, "--against", oldTown, "--root", newTown);

testPage("a row leads to its feature, with its degrees and its attributes", { url }, async (page) => {
  await page.click("[data-do=next]");
  const [current] = await texts(page, ".current");
  assert.match(current, /removed · polygon at 2500,2500 \(name="Mere", kind="lake", .*, \+2 more\) · 7\.\d+,43\.\d+\n/);
  assert.match(current, /depth=4, fish="pike", kind="lake", name="Mere", tidal="no"$/);
  assert.deepEqual(await viewOf(page), { x: 3000, y: 3000, side: 1400 });
  await page.click(".differences ::-p-text(park)");
  assert.deepEqual(await viewOf(page, ".after svg"), { x: 750, y: 1750, side: 700 });
});

testPage("groups link to tiles, and the filter narrows both and says what is left", { url }, async (page) => {
  assert.deepEqual([await count(page, ".tile"), await count(page, ".overlay")], [4, 1]);
  await page.click(".groups ::-p-text(tile removed)");
  assert.equal(await count(page, "#z9-x267-y187 .overlay .chosen"), 1);

  await page.select("[name=zoom]", "8");
  assert.deepEqual(await Promise.all([".tile", ".groups tbody tr", ".map"].map((it) => count(page, it))), [1, 1, 1]);
  assert.deepEqual(await texts(page, "#matches"), ["1 difference, in 1 of 5 groups. Pictures: 1 of 4."]);
  await page.select("[name=layer]", "water");
  assert.deepEqual(await texts(page, "#matches"), ["0 differences, in 0 of 5 groups. Pictures: 0 of 4."]);
  await page.click("[type=reset]");
  await page.waitForSelector("[type=reset]", { hidden: true });
  assert.equal(await count(page, ".tile"), 4);
  await page.select("[name=family]", "geometry");
  assert.equal(await count(page, ".tile"), 2);
  await page.type("[name=text]", "by 2 units");
  assert.equal(await count(page, ".tile"), 1);
});

testPage("a filter is shown and applied again after Back, and after a reload", { url }, async (page) => {
  const state = async () => [await page.$eval("[name=layer]", (node) => node.value), await count(page, ".tile")];
  // The tile that went whole may have had any layer, so it stays beside the one with the lake.
  await page.select("[name=layer]", "water");
  await page.goto(new URL("check.html", url).href);
  await page.goBack();
  assert.deepEqual(await state(), ["water", 2]);
  await page.reload();
  assert.deepEqual(await state(), ["water", 2]);
});

// Houses move at two zooms, and in another tile of the second a pond goes. That pond has many attributes.
const translations = Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`name:l${index + 10}`, "Pond"]));
const oldCity = folder("old-city", {
  "8/133/93": { building: houses(0, 2) },
  "9/266/186": { building: houses(0, 30) },
  "9/267/187": { building: houses(0, 1), water: [lake, { ...pond, attributes: translations }] },
});
const newCity = folder("new-city", {
  "8/133/93": { building: houses(1, 2) },
  "9/266/186": { building: houses(1, 30) },
  "9/267/187": { building: houses(0, 1), water: [lake] },
});
const city = { url: pageOf("city", "regress", newCity, "--against", oldCity, "--root", newCity) };

/** @type {(page: Page) => Promise<string[]>} The tiles that the maps mark. */
const markedTiles = (page) =>
  page.$$eval("figure:not([hidden]) .cells .changed:not([d=''])", (marks) =>
    marks.map((mark) => mark.textContent.match(/\d+\/\d+\/\d+/)[0]),
  );

testPage("the filter narrows the counts, the examples, the tables and the maps", city, async (page) => {
  const groupCells = () => texts(page, ".groups tbody td");
  await page.select("[name=layer]", "building");
  assert.deepEqual(await groupCells(), ["building", "z8-9", "geometry changed", "32 features"]);
  assert.deepEqual(await markedTiles(page), ["8/133/93", "9/266/186"]);

  await page.select("[name=zoom]", "8");
  assert.deepEqual(await groupCells(), ["building", "z8", "geometry changed", "2 features"]);
  assert.deepEqual(await texts(page, "#matches"), ["2 differences, in 1 of 2 groups. Pictures: 1 of 3."]);
  assert.equal(await count(page, "#z8-x133-y93 .overlay .chosen"), 2);
  assert.equal(await page.$eval(".groups a", (link) => link.hash), "#z8-x133-y93");
  assert.equal(await count(page, ".parts tr[data-name]"), 1);
  assert.equal(await page.$eval(".parts .list", (totals) => totals.dataset.ignores), "zoom or layer");

  await page.click("[type=reset]");
  await page.waitForSelector("[type=reset]", { hidden: true });
  assert.equal((await markedTiles(page)).length, 3);
  await page.select("[name=family]", "removed");
  assert.deepEqual(await markedTiles(page), ["9/267/187"]);
  assert.equal(await count(page, ".cells .listed"), 1);
});

const cityFlags = ["--root", join(scratch, "city"), "--dataset", "city"];
write("city/corpus/city/manifest.toml", "[[tile]]\nz = 8\nx = 133\ny = 93\n");
tilegate("bless", oldCity, ...cityFlags);
const checked = { url: pageOf("city-check", "check", newCity, ...cityFlags) };

testPage("on the page of check the filter finds a change that no pinned tile shows", checked, async (page) => {
  await page.select("[name=layer]", "water");
  const lines = await texts(page, "li[data-name]");
  assert.ok(lines.length > 0 && lines.every((line) => line.startsWith("water z9")), lines.join("\n"));
  assert.match((await texts(page, "#matches"))[0], new RegExp(`^Listed changes: ${lines.length} of \\d+. Pictures: 0 of 1`));
  assert.match((await texts(page, "#no-picture"))[0], /Only pinned tiles are drawn/);
  const maps = await page.$$eval("figure:has(.map):not([hidden])", (all) => all.map(({ dataset }) => ({ ...dataset })));
  assert.deepEqual(maps.map(({ zooms, ignores }) => [zooms, ignores]), [["9", "layer"]]);
});

const lowWindow = { ...city, viewport: { width: 1300, height: 620 } };
testPage("choosing a row leaves all its feature's attributes in view", lowWindow, async (page) => {
  await page.click("#z9-x267-y187 summary");
  await page.$eval("#z9-x267-y187 .differences", (table) => table.scrollIntoView({ block: "start" }));
  await page.click("#z9-x267-y187 .differences button");
  const shown = await page.$eval("#z9-x267-y187 .current", (output) => {
    const { left, top } = output.getBoundingClientRect();
    return document.elementFromPoint(left + 5, top + 5) === output && output.textContent;
  });
  assert.equal(shown.split("\n")[1], Object.keys(translations).map((key) => `${key}="Pond"`).join(", "));
});

testPage("a group's link takes the focus to its example, and Back returns it", city, async (page) => {
  await page.focus(".groups a");
  await press(page, "Enter", "n");
  assert.equal(await page.evaluate("document.activeElement.closest('.tile')?.id"), "z9-x266-y186");
  assert.equal(await page.$eval("[aria-current]", (row) => row.sectionRowIndex), 1);
  await page.evaluate("history.back()");
  await page.waitForFunction("document.activeElement.matches('.groups a')");
});

testPage("the divider follows the slider, with the old side on its left", { url }, async (page) => {
  const { centre } = await boxOf(page, ".swipe");
  const onTop = (shift) =>
    page.evaluate((x, y) => document.elementFromPoint(x, y).closest("div").className, centre.x + shift, centre.y);
  assert.deepEqual([await onTop(-50), await onTop(50)], ["before", "after"]);
  assert.ok((await boxOf(page, ".before .side")).x < (await boxOf(page, ".after .side")).x);
  await page.focus(".slider input");
  await press(page, "End");
  assert.equal(await onTop(50), "before");
});

testPage("the maps give the extent of the change, with a colour for each kind", { url }, async (page) => {
  const [, caption] = await texts(page, ".maps figcaption");
  assert.equal(caption, "zoom 9: the marks span lon,lat 7.03,43.07 to 8.44,44.09");
  assert.ok((await boxOf(page, ".inset use")).width > 60, "the countries are drawn");
  assert.equal(await count(page, "[data-zooms='9'] .cells image") > 0, true, "the archive is drawn");
  const fill = (kind) => page.$eval(`.cells .${kind}`, (node) => getComputedStyle(node).fill);
  assert.notEqual(await fill("changed"), await fill("removed"));
  assert.match((await texts(page, "p.legend"))[0], /changed.*removed/);
});

testPage("a few Tabs pass a tile, and the arrows move within its list", { url }, async (page) => {
  await page.focus(".tile summary");
  await press(page, ...Array(9).fill("Tab"), "ArrowDown", "ArrowDown", "Enter");
  assert.equal(await page.$eval("[aria-current]", (row) => row.sectionRowIndex), 1);
  await press(page, "n");
  assert.equal(await page.$eval("[aria-current]", (row) => row.sectionRowIndex), 2);
  await press(page, "Tab");
  assert.ok(await page.evaluate("document.activeElement.matches('.tile + .tile summary')"));
});

testPage("the mouse and the keyboard pan and zoom every picture of a tile", { url }, async (page) => {
  await page.focus(".pane");
  await press(page, "=", "ArrowRight", "ArrowUp");
  assert.deepEqual(await viewOf(page, ".before svg"), { x: 2336, y: 1760, side: WHOLE_TILE / 2 });
  await press(page, "0");
  assert.equal((await viewOf(page)).side, WHOLE_TILE);

  const { x, y } = (await boxOf(page, ".pane")).centre;
  await page.mouse.click(x, y, { count: 2 });
  await page.mouse.down();
  await page.mouse.move(x - 100, y, { steps: 3 });
  await page.mouse.up();
  const view = await viewOf(page, ".after svg");
  assert.equal(view.side, WHOLE_TILE / 4);
  assert.ok(view.x > 2200 && Math.abs(view.y - 2048) < 20, JSON.stringify(view));
});

testPage("on a phone nothing is cut off", { url, viewport: PHONE }, async (page) => {
  const isCut = (nodes) => nodes.filter((node) => node.scrollWidth > node.clientWidth).length;
  assert.equal(await page.$$eval("html, .scroll[tabindex]", isCut), 0);
});

// Firefox on a desktop has no touch events.
const touch = { url, viewport: { ...PHONE, hasTouch: true, isMobile: true }, browsers: { chromium } };
testPage("one finger scrolls the page, and two zoom the picture", touch, async (page) => {
  const { x, y } = (await boxOf(page, ".pane")).centre;
  const fingers = [await page.touchscreen.touchStart(x, y - 30), await page.touchscreen.touchStart(x, y + 30)];
  await fingers[0].move(x, y - 90);
  await fingers[1].move(x, y + 90);
  for (const finger of fingers) await finger.end();
  const zoomed = await viewOf(page);
  assert.equal(Math.round(zoomed.side), WHOLE_TILE / 3);

  const scrolled = await page.evaluate("scrollY");
  const finger = await page.touchscreen.touchStart(x, y);
  for (const distance of [40, 80, 120]) await finger.move(x, y - distance);
  await finger.end();
  await page.waitForFunction((from) => scrollY > from + 50, {}, scrolled);
  assert.deepEqual(await viewOf(page), zoomed);
});
