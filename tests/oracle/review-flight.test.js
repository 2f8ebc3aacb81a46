// Checks that `tilegate review` shows a chosen change: where it flies, and what it draws on each side.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { data, folder, needsData, square } from "./kit.js";
import { MAPLIBRE, newPage, serve, until } from "./review-kit.js";

/** @typedef {import("playwright-core").Page} Page */

// Each layer of tile 5/17/11 has one feature that is hard to show. Zoom 6 keeps the map from overzooming that tile.
const HARD_TO_SHOW = {
  both_edges: [square(-60, 2000, 100), square(4050, 300, 100)],
  buffer: [square(-900, 4500, 200)],
  fills_tile: [square(-64, -64, 4224)],
  no_size: [square(1000, 1000, 0)],
  small: [square(2000, 2000, 40)],
};
const COUNT = Object.keys(HARD_TO_SHOW).length;

/**
 * @param {string} stem
 * @param {boolean} hasFeatures
 * @returns {string} The path of an archive.
 */
function archiveOf(stem, hasFeatures) {
  const kept = { id: 1, rings: [square(3000, 3000, 50)] };
  const layers = {};
  for (const [name, rings] of Object.entries(HARD_TO_SHOW)) {
    layers[name] = hasFeatures ? [kept, { id: 2, rings }] : [kept];
  }
  return folder(stem, { "5/17/11": layers, "6/34/22": { small: [kept] } });
}

const [full, bare] = [archiveOf("full", true), archiveOf("bare", false)];
const removal = await serve(bare, "--against", full, "--maplibre", MAPLIBRE);
const addition = await serve(full, "--against", bare, "--maplibre", MAPLIBRE);

/**
 * Runs in the page.
 * @param {{old: any, new: any}} maps
 * @returns {string[] | undefined} What each map shows of the highlight, clear of the swipe's divider.
 */
function shownOnEachSide(maps) {
  if (!maps.old.loaded() || !maps.new.loaded() || maps.new.isMoving()) return undefined;
  const { clientWidth: width, clientHeight: height } = maps.new.getContainer();
  const divider = document.querySelector(".swipe #divider");
  const edge = divider && (width * Number(divider.ariaValueNow)) / 100;
  const spans = divider ? { old: [0, edge - 20], new: [edge + 20, width] } : { old: [0, width], new: [0, width] };
  return Object.entries(spans).map(([side, [left, right]]) => {
    const features = maps[side].queryRenderedFeatures([[left, 0], [right, height]]);
    const layers = features.map(({ layer }) => layer.id).filter((id) => id.startsWith("tilegate highlight"));
    return [...new Set(layers.map((id) => (id.includes("ghost") ? "ghost" : "solid")))].join();
  });
}

/**
 * Chooses the next change, and waits until the maps have been told to show it.
 * @param {Page} page
 */
async function chooseNext(page) {
  await page.keyboard.press("Escape");
  await until(page, shownOnEachSide, ["", ""]);
  await page.keyboard.press("n");
  await page.waitForSelector("#details");
}

test("every change comes into view, solid on the side that has it and as a ghost on the other", async (context) => {
  for (const [server, expected] of [[removal, ["solid", "ghost"]], [addition, ["ghost", "solid"]]]) {
    const page = await newPage(context);
    await page.goto(server.url);
    for (const name of Object.keys(HARD_TO_SHOW)) {
      await chooseNext(page);
      await until(page, shownOnEachSide, expected);
      await until(page, (maps) => Math.floor(maps.new.getZoom()), 5);
      assert.equal(await page.isVisible("text=in the tile's buffer"), name === "buffer", name);
    }
  }
});

test("in the swipe, a change lands on the side that has it, unless that side is nearly closed", async (context) => {
  for (const [url, expected] of [
    [`${removal.url}#layer=small`, ["solid", ""]],
    [`${addition.url}#layer=small`, ["", "solid"]],
    [`${addition.url}#layer=no_size&swipe=70`, ["", "solid"]],
    [`${removal.url}#layer=small&swipe=5`, ["", "ghost"]],
  ]) {
    const page = await newPage(context);
    await page.goto(`${url}&mode=swipe`);
    await chooseNext(page);
    await until(page, shownOnEachSide, expected);
  }
});

test("a small window shows every change too", async (context) => {
  for (const viewport of [{ width: 667, height: 331 }, { width: 320, height: 400 }]) {
    const page = await newPage(context, { viewport });
    await page.goto(`${removal.url}#mode=linked`);
    for (let step = 0; step < COUNT; step++) {
      await chooseNext(page);
      await until(page, shownOnEachSide, ["solid", "ghost"]);
    }
    assert.equal(await page.textContent("#notices"), "");
  }
});

test("a change at zoom 0 comes into view in a window that is taller than the world", async (context) => {
  const corners = [square(10, 10, 20), square(4000, 4000, 20)];
  const world = (stem, polygons) => folder(stem, { "0/0/0": { land: [{ rings: [square(0, 0, 9)] }, ...polygons] } });
  const before = world("before", [{ rings: corners }]);
  const server = await serve(world("after", []), "--against", before, "--maplibre", MAPLIBRE);
  const page = await newPage(context, { viewport: { width: 1500, height: 1100 } });
  await page.goto(server.url);
  await chooseNext(page);
  await until(page, shownOnEachSide, ["solid", "ghost"]);
});

test("the first changes of a buffer that grew all come into view", needsData, async (context) => {
  const [fat, good] = ["fat-buffer", "good"].map((name) => join(data, `country/${name}.pmtiles`));
  const page = await newPage(context);
  await page.goto((await serve(fat, "--against", good, "--maplibre", MAPLIBRE)).url);
  await page.waitForSelector("text=251 of 276 tiles differ.");
  for (let step = 0; step < 20; step++) {
    await chooseNext(page);
    await until(page, shownOnEachSide, ["ghost", "solid"]);
  }
});
