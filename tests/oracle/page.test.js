// Drives the page of `--html` by mouse, keyboard and touch.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { browser, centreOf, MARKUP, PHONE, pinchOpen, slide } from "./browser.js";
import { archive, folder, scratch, square, tilegate } from "./kit.js";

/** @typedef {import("playwright-core").Page} Page */

const WHOLE_TILE = 4608;

/**
 * Runs a command with `--html`, and opens its page. The test fails if the page makes a request or has an error.
 * @param {import("node:test").TestContext} context
 * @param {string[]} command
 * @param {object} device
 * @returns {Promise<Page>}
 */
async function open(context, command, device = { viewport: { width: 1300, height: 1400 } }) {
  tilegate(...command, "--html", "page.html");
  // With its content security policy off, so that the escaping is what is tested.
  const page = await browser.newPage({ ...device, bypassCSP: true });
  const troubles = [];
  page.on("request", (request) => /^data:|page\.html$/.test(request.url()) || troubles.push(request.url()));
  page.on("pageerror", (error) => troubles.push(error.message));
  context.after(() => page.close().then(() => assert.deepEqual(troubles, [])));
  await page.goto(pathToFileURL(join(scratch, "page.html")).href);
  return page;
}

/**
 * @param {Page} page
 * @returns {Promise<{x: number, y: number, side: number}>} The centre and width of a picture of the first tile.
 */
async function viewOf(page, picture = ".overlay") {
  const [left, top, side] = (await page.locator(picture).first().getAttribute("viewBox")).split(" ").map(Number);
  return { x: Math.round(left + side / 2), y: Math.round(top + side / 2), side };
}

// One vertex moves by one unit, and a value turns into markup.
const nudged = [[1001, 1000], ...square(1000, 1000, 2000).slice(1)];
const before = archive("before", [[square(1000, 1000, 2000)]], { name: MARKUP });
const changed = archive("after", [[nudged]], { name: MARKUP, value: MARKUP });
tilegate("init", before);
tilegate("bless", before);

for (const command of [["regress", changed, "--against", before], ["check", changed]]) {
  test(`the page of ${command[0]} keeps text inert, and shows a move of one unit`, async (context) => {
    const page = await open(context, command);
    assert.match(await page.textContent("h1"), /^(differs|mismatch)/);
    const cells = await page.locator(".differences tbody tr:first-child td").allTextContents();
    assert.deepEqual(cells.slice(0, 3), [MARKUP, "0", `kind: "park" -> ${JSON.stringify(MARKUP)}`]);
    assert.equal(await page.locator("img").count(), 0);
    assert.equal(await page.evaluate("window.hit"), undefined);

    assert.ok((await page.locator(".marker").boundingBox()).width > 20);
    await page.click(".differences >> text=moved by 1 unit");
    assert.deepEqual(await viewOf(page), { x: 1001, y: 1000, side: 240 });
  });
}

// In one tile a lake goes, a park comes and 150 houses move. In a second a house moves, and a third tile goes.
const houses = (shift, count) =>
  Array.from({ length: count }, (_, id) => ({ id, rings: [square(id * 20 + shift, 100, 10)] }));
const lake = { rings: [square(2500, 2500, 1000)], attributes: { name: "Mere", kind: "lake" } };
const pond = { rings: [square(100, 3000, 100)], attributes: { kind: "pond" } };
const park = { rings: [square(500, 1500, 500)], attributes: { kind: "park" } };
const oldTown = folder("old-town", {
  "9/266/186": { building: houses(0, 150), water: [lake, pond], landuse: [] },
  "9/267/186": { building: houses(0, 1) },
  "9/267/187": { building: houses(0, 1) },
});
const newTown = folder("new-town", {
  "9/266/186": { building: houses(1, 150), water: [pond], landuse: [park] },
  "9/267/186": { building: houses(2, 1) },
});
const town = ["regress", newTown, "--against", oldTown, "--root", newTown];

test("a row leads to its feature, and the next change may be a removed one", async (context) => {
  const page = await open(context, town);
  await page.click("text=Next change");
  assert.match(await page.textContent(".current"), /removed · polygon at 2500,2500 \(name="Mere", kind="lake"\)/);
  assert.deepEqual(await viewOf(page), { x: 3000, y: 3000, side: 1400 });
  assert.deepEqual(await page.locator(".chosen title").allTextContents(), ['kind="lake", name="Mere"']);
  await page.click('.differences >> text=kind="park"');
  assert.deepEqual(await viewOf(page, ".after svg"), { x: 750, y: 1750, side: 700 });
});

test("the list of groups links to tiles, which start folded, and the filter narrows both", async (context) => {
  const page = await open(context, town);
  const visible = (selector) => page.locator(selector).filter({ visible: true }).count();
  assert.equal(await visible(".tile"), 3);
  assert.equal(await visible(".overlay"), 1);
  await page.click(".groups >> text=tile removed");
  assert.equal(await visible("#z9-x267-y187 .overlay .chosen"), 1);

  await page.selectOption("[name=layer]", "water");
  assert.equal(await visible(".tile"), 1);
  assert.equal(await visible("tr[data-family]"), 2);
  await page.selectOption("[name=layer]", "");
  await page.selectOption("[name=family]", "geometry");
  assert.equal(await visible(".tile"), 2);
  await page.fill("[name=text]", "by 2 units");
  assert.equal(await visible(".tile"), 1);
});

test("the slider shows the side that it is pushed to", async (context) => {
  const page = await open(context, town);
  const swipe = page.locator(".swipe").first();
  await swipe.scrollIntoViewIfNeeded();
  assert.match(await page.locator(".slider").first().innerText(), /^before\s+after$/);
  for (const [key, side] of [["End", "after"], ["Home", "before"]]) {
    await page.locator(".slider input").first().press(key);
    const onTop = ({ x, y }) => document.elementFromPoint(x, y).closest("div").className;
    assert.equal(await page.evaluate(onTop, await centreOf(swipe)), side);
  }
});

test("the maps say where they are, in text that can be read, with a colour for each kind", async (context) => {
  const page = await open(context, town);
  const caption = page.locator(".maps figcaption");
  assert.match(await caption.textContent(), /^zoom 9: 4\d\.\d+°N 6\.\d+°E to 4\d\.\d+°N 9\.\d+°E$/);
  assert.ok(parseFloat(await caption.evaluate((node) => getComputedStyle(node).fontSize)) >= 12);
  assert.ok((await page.locator(".inset use").boundingBox()).width > 60, "the world is drawn");
  const fill = (kind) => page.locator(`.cells .${kind}`).first().evaluate((node) => getComputedStyle(node).fill);
  assert.notEqual(await fill("changed"), await fill("removed"));
  assert.match(await page.textContent("p.legend"), /changed.*removed/);
});

test("the mouse and the keyboard pan and zoom every picture of a tile", async (context) => {
  const page = await open(context, town);
  const pane = page.locator(".pane").first();
  await pane.press("+");
  await pane.press("ArrowRight");
  await pane.press("ArrowUp");
  assert.deepEqual(await viewOf(page, ".before svg"), { x: 2336, y: 1760, side: WHOLE_TILE / 2 });
  await pane.press("0");
  assert.equal((await viewOf(page)).side, WHOLE_TILE);

  await pane.dblclick();
  const { x, y } = await centreOf(pane);
  await page.mouse.down();
  await page.mouse.move(x - 100, y, { steps: 3 });
  await page.mouse.up();
  const view = await viewOf(page, ".after svg");
  assert.equal(view.side, WHOLE_TILE / 4);
  assert.ok(view.x > 2200 && Math.abs(view.y - 2048) < 20, JSON.stringify(view));
});

test("on a phone one finger scrolls the page, and two zoom the picture", async (context) => {
  const page = await open(context, town, PHONE);
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), PHONE.viewport.width);
  const pane = page.locator(".pane").first();
  await pane.evaluate((node) => node.scrollIntoView({ block: "center" }));
  const centre = await centreOf(pane);
  await pinchOpen(page, centre);
  const zoomed = await viewOf(page);
  assert.equal(Math.round(zoomed.side), WHOLE_TILE / 3);

  const scrolled = await page.evaluate("scrollY");
  await slide(page, [{ from: centre, to: { x: centre.x, y: centre.y - 120 } }]);
  await page.waitForFunction((from) => scrollY > from + 50, scrolled);
  assert.deepEqual(await viewOf(page), zoomed);
});
