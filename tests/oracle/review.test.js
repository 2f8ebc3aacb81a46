// Drives the maps of `tilegate review` by mouse, keyboard and touch.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { test } from "node:test";

import { browser, centreOf, MARKUP, PHONE, pinchOpen, slide } from "./browser.js";
import { archive, data, folder, needsData, openPmtiles, scratch, square, write } from "./kit.js";
import { archives, DESKTOP, drawnAtCentre, MAPLIBRE, newPage, pyramid, serve, until } from "./review-kit.js";

/** @typedef {import("playwright-core").Page} Page */

const { url } = await serve(...archives, "--maplibre", MAPLIBRE);
const AT_BRIDGE = "#map=15/43.7347/7.4112";

/**
 * @param {Page} page
 * @param {string} selector
 * @returns {Promise<{x: number, y: number}>} The middle of the pure red pixels that the screen shows in an element.
 */
async function redSpot(page, selector) {
  const clip = await page.locator(selector).boundingBox();
  const pixels = await page.evaluate(async (base64) => {
    const image = await createImageBitmap(new Blob([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))]));
    const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
    canvas.drawImage(image, 0, 0);
    const colours = new Uint32Array(canvas.getImageData(0, 0, image.width, image.height).data.buffer);
    const pixelAt = (index) => ({ x: index % image.width, y: Math.floor(index / image.width) });
    return [colours.indexOf(0xff0000ff), colours.lastIndexOf(0xff0000ff)].filter((index) => index >= 0).map(pixelAt);
  }, (await page.screenshot({ clip })).toString("base64"));
  assert.equal(pixels.length, 2, `${selector} has no red pixel`);
  return { x: clip.x + (pixels[0].x + pixels[1].x) / 2, y: clip.y + (pixels[0].y + pixels[1].y) / 2 };
}

test("from the bare URL at any size, a click hits what is drawn, and a change is flown to", async (context) => {
  const dot = (version) => ({ dots: [{ rings: [square(2030, 1200, 24)], attributes: { version } }] });
  const tiles = (version) => Object.fromEntries(["0/0/0", "1/0/0", "5/17/11"].map((tile) => [tile, dot(version)]));
  const world = (version) => folder(`world-${version}`, tiles(version));
  const layers = [{ id: "dots", type: "fill", source: "s", "source-layer": "dots", paint: { "fill-color": "#f00" } }];
  write("red.json", JSON.stringify({ version: 8, zoom: 2, pitch: 40, sources: { s: { type: "vector" } }, layers }));
  const server = await serve(world(2), "--against", world(1), "--maplibre", MAPLIBRE, "--map-style", "red.json");
  for (const [width, height] of [[1280, 800], [1366, 768], [1920, 1080]]) {
    const page = await newPage(context, { viewport: { width, height }, reducedMotion: "no-preference" });
    await page.goto(server.url);
    const firstBox = await page.locator("#maps").boundingBox();
    await page.uncheck("text=Shade tiles");
    const isDrawn = (maps) =>
      [maps.old, maps.new].every((map) => map.loaded() && map.queryRenderedFeatures().at(0)?.sourceLayer === "dots");
    await until(page, isDrawn);
    for (const selector of ["#old", "#new"]) {
      const { x, y } = await redSpot(page, selector);
      await page.mouse.click(x, y);
      await page.waitForSelector("#details >> text=dots polygon: attributes changed");
      await page.keyboard.press("Escape");
      await until(page, isDrawn);
    }
    await page.click("#next");
    await until(page, (maps) => [maps.old, maps.new].map((map) => map.getZoom()), [8, 8]);
    assert.deepEqual(await page.locator("#maps").boundingBox(), firstBox);
    await page.close();
  }
});

test("a tile is shaded as removed if the filter leaves only removals in it", async (context) => {
  const page = await newPage(context);
  await page.goto(`${url}${AT_BRIDGE}&kind=removed`);
  await until(page, drawnAtCentre, [["earth", "removed", "roads"], ["earth", "removed", "roads"]]);
});

test("a long path keeps its file's name, and a click says how many features it leaves out", async (context) => {
  const heap = Array.from({ length: 23 }, (_, id) => ({ id, rings: [square(1000, 1000, 400 + id)] }));
  const deep = (top) => pyramid(`${top}/${"a-long-folder/".repeat(12)}tiles`, { 14: { heap } });
  const page = await newPage(context);
  await page.goto((await serve(deep("today"), "--against", deep("before"), "--maplibre", MAPLIBRE)).url + AT_BRIDGE);
  await page.press("#new canvas", "Enter");
  await page.waitForSelector("#details >> text=The first 20 of 24 features.");
  assert.equal(await page.locator("#details summary").count(), 20);
  assert.match(await page.textContent(".old .name"), /^old:\sbefore\/.*\/tiles$/);
  const file = await page.locator(".old .file").boundingBox();
  const map = await page.locator("#old").boundingBox();
  assert.ok(file.width > 20 && file.x + file.width < map.x + map.width);
});

test("a change at z14 is shaded at z3, where it is and nowhere else", async (context) => {
  const page = await newPage(context);
  await page.goto(`${url}#map=3.2/43.73/7.41&zoom=14`);
  await until(page, drawnAtCentre, [["changed", "earth"], ["changed", "earth"]]);
  await page.selectOption("[name=layer]", "water");
  await page.selectOption("[name=zoom]", "13");
  await until(page, drawnAtCentre, [["earth"], ["earth"]]);
  await page.goto(`${url}#map=3.2/47/13`);
  await page.waitForSelector("text=2 of 12 tiles differ.");
  await until(page, (maps) => maps.new.queryRenderedFeatures().some((feature) => feature.sourceLayer === "changed"));
  await until(page, drawnAtCentre, [["earth"], ["earth"]]);
});

test("choosing a change flies to it and highlights it, and the URL brings the view back", async (context) => {
  const page = await newPage(context);
  await page.goto(`${url}#shading=off`);
  await until(page, (maps) => maps.new.loaded());
  await page.click("text=lake");
  const highlighted = (maps) =>
    [maps.old, maps.new].map((map) => map.querySourceFeatures("tilegate highlight")[0]?.properties.side);
  const check = async (shown) => {
    await until(shown, drawnAtCentre, [["earth", "water"], ["earth"]]);
    await until(shown, highlighted, ["old", "old"]);
    const values = await shown.locator("#details tbody td").allTextContents();
    assert.deepEqual(values, ['"lake"', "–", JSON.stringify(MARKUP), "–"]);
    assert.equal(await shown.locator("img").count(), 0);
  };
  await check(page);
  await page.check("text=Swipe");
  await page.press("#divider", "ArrowRight");
  const shared = await newPage(context);
  await shared.goto(page.url());
  await check(shared);
  assert.ok(await shared.isVisible('#divider[aria-valuenow="55.0"]'));
});

test("the mouse moves both maps and the swipe, and a click shows old and new attributes", async (context) => {
  const page = await newPage(context);
  await page.goto(url + AT_BRIDGE);
  await until(page, drawnAtCentre, [["changed", "earth", "roads"], ["changed", "earth", "roads"]]);
  const centre = await centreOf(page.locator("#old"));
  await page.mouse.click(centre.x, centre.y);
  await page.waitForSelector("text=roads polygon: attributes changed");
  const rows = await page.locator("#details tr.differs").allInnerTexts();
  assert.deepEqual(rows, ['brunnel\t"bridge"\t–', 'oneway\t1 (int)\t"1"', 'structure\t–\t"bridge"']);

  await page.mouse.down();
  await page.mouse.move(centre.x - 100, centre.y, { steps: 4 });
  await page.mouse.up();
  await until(page, (maps) => maps.new.getCenter().lng > 7.413);

  await page.check("text=Swipe");
  const onTop = (x) => page.evaluate((x) => document.elementFromPoint(x, 300).closest(".side").className, x);
  assert.equal(await onTop(800), "side new");
  await page.hover("#divider");
  await page.mouse.down();
  await page.mouse.move(900, 300);
  await page.mouse.up();
  assert.equal(await onTop(800), "side old");
});

test("a click on the map or Escape clears the choice in the list and the URL, and steps go on", async (context) => {
  const page = await newPage(context);
  await page.goto(url);
  await until(page, (maps) => maps.new.loaded());
  for (const [position, leave] of [[1, () => page.click("#new canvas")], [2, () => page.keyboard.press("Escape")]]) {
    await page.keyboard.press("n");
    await page.waitForSelector(`#position:text-is("${position} of 4")`);
    await page.waitForSelector("#details >> text=brunnel replaced");
    assert.match(page.url(), /change=/);
    assert.equal(await page.locator("[aria-current]").count(), 1);
    await leave();
    await page.waitForSelector('#position:text-is("4 listed")');
    assert.doesNotMatch(page.url(), /change=/);
    assert.equal(await page.locator("[aria-current]").count(), 0);
  }
});

test("the keyboard steps through changes, pans, picks and swipes", async (context) => {
  const page = await newPage(context);
  await page.goto(`${url}#mode=swipe`);
  await until(page, (maps) => maps.new.loaded());
  await page.locator("#list summary").first().press("Enter");
  await page.waitForSelector("#details >> text=14/8529/5974: brunnel replaced by structure, with its value");
  await page.keyboard.press("n");
  await until(page, (maps) => Math.floor(maps.old.getZoom()), 13);
  await page.keyboard.press("n");
  await page.waitForSelector('#details >> text=oneway: 1 -> "1"');
  await page.keyboard.press("Escape");
  assert.ok(await page.isHidden("#details"));

  const canvas = page.locator("#new canvas");
  await canvas.press("Enter");
  await page.waitForSelector("text=roads polygon: attributes changed");
  const before = await page.evaluate('import("/main.js").then(({ maps }) => maps.old.getCenter().lng)');
  await canvas.press("ArrowRight");
  await until(page, `(maps) => maps.old.getCenter().lng > ${before}`);
  await page.press("#divider", "ArrowLeft");
  assert.equal(await page.getAttribute("#divider", "aria-valuenow"), "45.0");
});

/**
 * @param {import("node:test").TestContext} context
 * @returns {Promise<Page>} A phone that shows the bridge.
 */
async function phoneAtBridge(context) {
  const page = await newPage(context, PHONE);
  await page.goto(url + AT_BRIDGE);
  await until(page, drawnAtCentre, [["changed", "earth", "roads"], ["changed", "earth", "roads"]]);
  return page;
}

test("on a phone, a tap picks a feature or chooses a change", async (context) => {
  const page = await phoneAtBridge(context);
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), PHONE.viewport.width);
  const centre = await centreOf(page.locator("#maps"));
  await page.touchscreen.tap(centre.x + 30, centre.y);
  await page.waitForSelector("text=roads polygon: attributes changed");
  await page.tap("text=lake");
  // The lake was removed, so it lands in the middle of the old side of the swipe.
  const drawnOnOldSide = ({ old }) => {
    const { clientWidth, clientHeight } = old.getContainer();
    return old.queryRenderedFeatures([clientWidth / 4, clientHeight / 2]).some((it) => it.sourceLayer === "water");
  };
  await until(page, drawnOnOldSide);
});

test("on a phone, a finger moves the swipe", async (context) => {
  const page = await phoneAtBridge(context);
  const handle = await centreOf(page.locator("#divider"));
  await slide(page, [{ from: handle, to: { x: 39, y: handle.y } }]);
  await page.waitForSelector('#divider[aria-valuenow="10.0"]');
});

test("on a phone, a pinch on one map zooms both", async (context) => {
  const page = await phoneAtBridge(context);
  const centre = await centreOf(page.locator("#maps"));
  await pinchOpen(page, { x: 300, y: centre.y });
  await until(page, (maps) => maps.old.getZoom() > 15.5);
});

test("the map's own style is drawn, even if its fonts and sprites are missing", async (context) => {
  const layer = (id, type, more) => ({ id, type, source: "mine", "source-layer": "roads", ...more });
  const style = {
    version: 8,
    sources: { mine: { type: "vector", url: "tiles.json" } },
    glyphs: `${url}missing/{fontstack}/{range}.pbf`,
    sprite: "./sprite",
    layers: [
      layer("bridges", "fill", { filter: ["==", "brunnel", "bridge"] }),
      layer("labels", "symbol", { layout: { "text-field": "bridge", "icon-image": "dot" } }),
    ],
  };
  writeFileSync(join(scratch, "style.json"), JSON.stringify(style));
  const styled = await serve(...archives, "--maplibre", MAPLIBRE, "--map-style", "style.json");
  const page = await newPage(context);
  await page.goto(`${styled.url}${AT_BRIDGE}&shading=off`);
  const drawn = (maps) => [maps.old, maps.new].map((map) => map.queryRenderedFeatures().map(({ layer }) => layer.id));
  await until(page, drawn, [["labels", "bridges"], ["labels"]]);
  assert.match(await page.textContent("#notices"), /fonts cannot be loaded.*sprites cannot be loaded/);
});

/**
 * @param {import("node:test").TestContext} context
 * @param {string} path
 * @returns {Promise<string>} A `pmtiles://` URL at which ranges of the file are served to any page.
 */
async function servePmtiles(context, path) {
  const server = createServer((request, response) => {
    const [first, last] = request.headers.range.match(/\d+/g).map(Number);
    response.writeHead(206, { "Access-Control-Allow-Origin": "*" }).end(readFileSync(path).subarray(first, last + 1));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close());
  return `pmtiles://http://127.0.0.1:${server.address().port}/tiles.pmtiles`;
}

test("a style's other pmtiles:// source is drawn, or the page says why not", async (context) => {
  const sources = {
    mine: { type: "vector", url: "pmtiles://mine.pmtiles" },
    base: { type: "vector", url: await servePmtiles(context, archive("base", [[square(0, 0, 4096)]])) },
    local: { type: "vector", url: "pmtiles://local.pmtiles" },
  };
  const layer = (source, name) => ({ id: source, type: "fill", source, "source-layer": name });
  const layers = [layer("base", "land"), layer("local", "land"), layer("mine", "roads")];
  write("sources.json", JSON.stringify({ version: 8, sources, layers }));
  const flags = ["--map-style", "sources.json", "--map-source", "mine"];
  const styled = await serve(...archives, "--maplibre", MAPLIBRE, ...flags);
  const page = await newPage(context);
  await page.goto(`${styled.url}${AT_BRIDGE}&shading=off`);
  await until(page, drawnAtCentre, [["land", "roads"], ["land", "roads"]]);
  assert.deepEqual(await page.locator("#notices li").allTextContents(), [
    "The style's source pmtiles://local.pmtiles is not drawn: it is not at an http:// or https:// URL.",
  ]);
});

test("the page reads PMTiles as the format's own reader does", needsData, async (context) => {
  const { loadPmtiles } = await import("../../src/ui/review/web/pmtiles.js");
  for (const name of ["archives/countries-tippecanoe", "cases/nested-leaves"]) {
    const path = join(data, `${name}.pmtiles`);
    const source = await servePmtiles(context, path);
    const reference = openPmtiles(path);
    for (let z = 0; z <= 3; z++) {
      for (let place = 0; place < 4 ** z; place++) {
        const address = [z, place % 2 ** z, place >> z];
        const found = await loadPmtiles({ url: [source, ...address].join("/") });
        assert.deepEqual(found.data, (await reference.getZxy(...address))?.data ?? new ArrayBuffer(0));
      }
    }
  }
});

test("MapLibre comes from the CDN only if its bytes are the pinned ones, and the page says if not", async (context) => {
  const fromCdn = await serve(...archives);
  for (const addition of ["", "// changed"]) {
    const page = await browser.newPage(DESKTOP);
    context.after(() => page.close());
    await page.route(/^https:.*maplibre-gl@/, (route) => {
      const body = readFileSync(join(MAPLIBRE, "dist", basename(route.request().url())), "utf8") + addition;
      return route.fulfill({ body, headers: { "Access-Control-Allow-Origin": "*" } });
    });
    await page.goto(fromCdn.url);
    if (addition) await page.waitForSelector("#notices >> text=/cannot be loaded.*--maplibre/");
    else await until(page, (maps) => maps.new.loaded());
    await page.waitForSelector("text=brunnel replaced by structure, with its value");
  }
});
