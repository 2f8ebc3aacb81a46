// Drives the list of changes of `tilegate review`.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { folder, square } from "./kit.js";
import { archives, DEEP, MAPLIBRE, newPage, pyramid, serve } from "./review-kit.js";

const { url } = await serve(...archives, "--maplibre", MAPLIBRE);

// 40 changes: 5 of `parks` and 30 of `pois` in two tiles, which is more than a page, and 5 of `pois` at z1.
const squares = (count) => Array.from({ length: count }, (_, id) => ({ id, rings: [square(id * 99, 0, 50)] }));
const tiles = (gone) => ({
  "1/0/0": { pois: squares(6 - 5 * gone) },
  "2/0/0": { pois: squares(21 - 20 * gone), parks: squares(6 - 5 * gone) },
  "2/1/0": { pois: squares(11 - 10 * gone) },
});
const before = folder("before", tiles(0));
const forty = await serve(folder("after", tiles(1)), "--against", before, "--maplibre", MAPLIBRE);

/**
 * @param {import("node:test").TestContext} context
 * @returns {Promise<import("playwright-core").Page>} MapLibre never arrives in it, since drawing is slow.
 */
async function pageWithoutMaps(context) {
  const page = await newPage(context);
  await page.route("**/maplibre/*", () => {});
  return page;
}

/** @type {(page: import("playwright-core").Page, text: string) => Promise<unknown>} */
const reaches = (page, text) => page.waitForSelector(`#position:text-is("${text}")`);

/** @type {(page: import("playwright-core").Page) => ?string} */
const chosenIn = (page) => new URLSearchParams(new URL(page.url()).hash.slice(1)).get("change");

/**
 * @param {import("playwright-core").Page} page
 * @param {string} position What the page says once it has chosen the previous change.
 */
async function stepBack(page, position) {
  await page.waitForSelector("text=/tiles differ\\./");
  await page.keyboard.press("p");
  await reaches(page, position);
}

test("changes are grouped by layer with their zooms merged, and filtered by layer, zoom and kind", async (context) => {
  const page = await pageWithoutMaps(context);
  await page.goto(url);
  await page.waitForSelector("text=2 of 12 tiles differ.");
  const listed = () => page.locator("#list :is(h2, summary)").allTextContents();
  assert.deepEqual(await listed(), [
    "roads",
    "brunnel replaced by structure, with its value z13-14 · 2 features",
    "oneway: number -> string z14 · 1 feature",
    "water",
    'class = "lake" removed z14 · 1 feature',
  ]);
  for (const [name, value, line] of [
    ["zoom", "13", "brunnel replaced by structure, with its value z13 · 1 feature"],
    ["layer", "water", 'class = "lake" removed z14 · 1 feature'],
    ["kind", "removed", 'class = "lake" removed z14 · 1 feature'],
  ]) {
    await page.selectOption(`[name=${name}]`, value);
    await page.locator("#list summary").nth(1).waitFor({ state: "detached" });
    assert.equal((await listed())[1], line);
    await page.selectOption(`[name=${name}]`, "");
    await page.locator("#list summary").nth(2).waitFor();
  }
});

test("Next and Previous each reach every change, and say which it is", async (context) => {
  const page = await pageWithoutMaps(context);
  await page.goto(forty.url);
  await reaches(page, "40 listed");
  const visit = async (key, position) => {
    await page.keyboard.press(key);
    await reaches(page, `${position} of 40`);
    return page.locator("#list details[open] [aria-current]").evaluate((row) => {
      return `${row.closest("details").previousSibling.textContent} ${row.textContent}`;
    });
  };
  const backwards = [];
  for (let position = 40; position >= 1; position--) backwards.push(await visit("p", position));
  assert.equal(new Set(backwards).size, 40);
  for (let step = 1; step < 38; step++) await page.keyboard.press("n");
  assert.equal(await visit("n", 39), backwards[1]);
});

test("a shared URL opens at its row, and a filter renumbers that row or lets it go", async (context) => {
  const first = await pageWithoutMaps(context);
  await first.goto(forty.url);
  for (const position of [40, 39, 38]) await stepBack(first, `${position} of 40`);
  const page = await pageWithoutMaps(context);
  await page.goto(first.url());
  await reaches(page, "38 of 40");
  assert.match(await page.locator("[aria-current]:visible").textContent(), /1\/0\/0/);
  await page.selectOption("[name=zoom]", "1");
  await reaches(page, "3 of 5");
  await page.keyboard.press("n");
  await reaches(page, "4 of 5");
  assert.notEqual(chosenIn(page), chosenIn(first));
  await page.selectOption("[name=zoom]", "2");
  await reaches(page, "35 listed");
  assert.ok(await page.isHidden("#details"));
  assert.doesNotMatch(page.url(), /change=/);

  await page.press("[name=layer]", "p");
  await reaches(page, "35 of 35");
  assert.equal(await page.inputValue("[name=layer]"), "");
});

test("after a rebuild, a URL finds the same change or says that it is gone, and never another", async (context) => {
  const build = (stem, ids) => folder(stem, { "1/0/0": { pois: squares(4).filter(({ id }) => ids.includes(id)) } });
  const old = build("all", [0, 1, 2, 3]);
  const open = async (ids, fragment) => {
    const page = await pageWithoutMaps(context);
    await page.goto((await serve(build(ids.join("-"), ids), "--against", old, "--maplibre", MAPLIBRE)).url + fragment);
    return page;
  };
  const first = await open([0, 1, 3], "");
  await stepBack(first, "1 of 1");
  const row = await first.textContent("[aria-current]");
  const fragment = `#change=${chosenIn(first)}`;

  const withMoreRemoved = await open([0, 3], fragment);
  await reaches(withMoreRemoved, "2 of 2");
  assert.equal(await withMoreRemoved.textContent("[aria-current]"), row);

  const withAnotherRemoved = await open([0, 2, 3], fragment);
  await withAnotherRemoved.waitForSelector("#notices >> text=do not have the change that the URL names");
  await reaches(withAnotherRemoved, "1 listed");
  assert.equal(chosenIn(withAnotherRemoved), null);
});

test("two changes that are exactly alike each have a URL of their own", async (context) => {
  const [kept, copied] = squares(2);
  const old = folder("copies", { "1/0/0": { pois: [kept, copied, copied] } });
  const fresh = folder("no-copies", { "1/0/0": { pois: [kept] } });
  const server = await serve(fresh, "--against", old, "--maplibre", MAPLIBRE);
  const first = await pageWithoutMaps(context);
  await first.goto(server.url);
  await stepBack(first, "2 of 2");
  const shared = await pageWithoutMaps(context);
  await shared.goto(first.url());
  await reaches(shared, "2 of 2");
});

test("the details of the next change start at the top", async (context) => {
  const attributes = Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`key${index}`, index]));
  const old = folder("wordy", { "1/0/0": { pois: squares(3).map((polygon) => ({ ...polygon, attributes })) } });
  const fresh = folder("terse", { "1/0/0": { pois: [{ ...squares(1)[0], attributes }] } });
  const page = await pageWithoutMaps(context);
  await page.goto((await serve(fresh, "--against", old, "--maplibre", MAPLIBRE)).url);
  await stepBack(page, "2 of 2");
  await page.waitForSelector("#details >> text=polygon 2: removed");
  await page.locator("#details tr").last().scrollIntoViewIfNeeded();
  const scrolled = () => page.locator("#details").evaluate((panel) => panel.scrollTop);
  assert.ok((await scrolled()) > 0);
  await stepBack(page, "1 of 2");
  await page.waitForSelector("#details >> text=polygon 1: removed");
  assert.equal(await scrolled(), 0);
});

test("what is not valid in the URL is named and ignored", async (context) => {
  const page = await pageWithoutMaps(context);
  await page.goto(`${forty.url}#zoom=abc&change=x&map=y&swipe=z`);
  await reaches(page, "40 listed");
  assert.match(await page.textContent("#notices"), /zoom=abc in the URL is not valid.*change=x in/);
});

test("a tile that cannot be read is named, and the list does not claim to be whole", async (context) => {
  const broken = pyramid("broken", {});
  writeFileSync(join(broken, `14/${DEEP.x}/${DEEP.y}.mvt`), "no tile");
  const page = await pageWithoutMaps(context);
  await page.goto((await serve(broken, "--against", archives[0], "--maplibre", MAPLIBRE)).url);
  await page.waitForSelector("#notices >> text=tile 14/8529/5974");
  assert.match(await page.textContent("#progress"), /not complete/);
});
