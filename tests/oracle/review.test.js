// Drives `tilegate review` by mouse, keyboard and touch, with MapLibre from its npm package.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { connect } from "node:net";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";

import { browser, centreOf, MARKUP, PHONE, pinchOpen, slide } from "./browser.js";
import { binary, folder, scratch, square } from "./kit.js";

/** @typedef {import("playwright-core").Page} Page */

const MAPLIBRE = fileURLToPath(new URL("node_modules/maplibre-gl", import.meta.url));
const DESKTOP = { viewport: { width: 1000, height: 600 } };

/**
 * Starts a server, which is stopped after the tests.
 * @param {string[]} args
 * @returns {Promise<{url: string, process: import("node:child_process").ChildProcess}>}
 */
async function serve(...args) {
  const process = spawn(binary, ["review", ...args], { cwd: scratch, stdio: ["ignore", "pipe", "ignore"] });
  after(() => process.kill());
  for await (const line of createInterface(process.stdout)) {
    const [url] = line.match(/http:\/\/127\.0\.0\.1:\d+\/$/) ?? [];
    if (url) return { url, process };
  }
  throw new Error("tilegate review printed no URL");
}

/**
 * @param {import("node:test").TestContext} context
 * @param {object} device
 * @returns {Promise<Page>} The test fails if it has an error.
 */
async function newPage(context, device = DESKTOP) {
  const page = await browser.newPage({ ...device, reducedMotion: "reduce" });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  context.after(() => page.close().then(() => assert.deepEqual(errors, [])));
  return page;
}

/**
 * Waits until a function of the page's two maps gives what is expected.
 * @param {Page} page
 * @param {(maps: {old: any, new: any}) => unknown} probe
 * @param {unknown} expected
 */
async function until(page, probe, expected = true) {
  let found;
  for (const deadline = Date.now() + 30_000; Date.now() < deadline; await page.waitForTimeout(50)) {
    found = await page.evaluate(`import("/main.js").then(({ maps }) => maps && (${probe})(maps))`);
    if (JSON.stringify(found) === JSON.stringify(expected)) return;
  }
  assert.deepEqual(found, expected);
}

/** @type {(maps: {old: any, new: any}) => string[][]} The source layers at the centre of each map. */
const drawnAtCentre = (maps) =>
  [maps.old, maps.new].map((map) => {
    const features = map.queryRenderedFeatures(map.project(map.getCenter()));
    return [...new Set(features.map((feature) => feature.sourceLayer).filter(Boolean))].sort();
  });

// Land from z3 to z14 over one spot. At z13 and z14 a key is renamed; at z14 a lake goes and a number becomes text.
const DEEP = { x: 8529, y: 5974 };
const land = [{ rings: [square(0, 0, 4096)] }];
const lake = { id: 7, rings: [square(2500, 2500, 1000)], attributes: { class: "lake", name: MARKUP } };
const pond = { id: 8, rings: [square(100, 100, 200)], attributes: { class: "pond" } };
const bridge = (attributes) => [{ rings: [square(1000, 1000, 400)], attributes }];

/**
 * @param {string} stem
 * @param {Record<number, object>} layersByZoom
 */
function pyramid(stem, layersByZoom) {
  const zooms = Array.from({ length: 12 }, (_, index) => index + 3);
  const address = (z) => `${z}/${DEEP.x >> (14 - z)}/${DEEP.y >> (14 - z)}`;
  return folder(stem, Object.fromEntries(zooms.map((z) => [address(z), { earth: land, ...layersByZoom[z] }])));
}

const archives = [
  pyramid("new", {
    13: { roads: bridge({ structure: "bridge" }) },
    14: { roads: bridge({ structure: "bridge", oneway: "1" }), water: [pond] },
  }),
  "--against",
  pyramid("old", {
    13: { roads: bridge({ brunnel: "bridge" }) },
    14: { roads: bridge({ brunnel: "bridge", oneway: 1 }), water: [lake, pond] },
  }),
];
const { url } = await serve(...archives, "--maplibre", MAPLIBRE);
const AT_BRIDGE = "#map=15/43.7347/7.4112";

test("changes are grouped by layer with their zooms merged, and filtered by layer, zoom and kind", async (context) => {
  const page = await newPage(context);
  await page.goto(url);
  await page.waitForSelector("text=2 of 12 tiles differ.");
  const listed = () => page.locator("#list :is(h2, summary)").allTextContents();
  assert.deepEqual(await listed(), [
    "roads",
    "brunnel renamed to structure z13-14 · 2 features",
    "oneway: number -> string z14 · 1 feature",
    "water",
    'class = "lake" removed z14 · 1 feature',
  ]);
  for (const [name, value, line] of [
    ["zoom", "13", "brunnel renamed to structure z13 · 1 feature"],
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
  const shared = await newPage(context);
  await shared.goto(page.url());
  await check(shared);
  assert.ok(await shared.isVisible("#divider"));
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

test("the keyboard steps through changes, pans, picks and swipes", async (context) => {
  const page = await newPage(context);
  await page.goto(`${url}#mode=swipe`);
  await until(page, (maps) => maps.new.loaded());
  await page.locator("#list summary").first().press("Enter");
  await page.waitForSelector("#details >> text=14/8529/5974: brunnel renamed to structure");
  await page.keyboard.press("n");
  await until(page, (maps) => Math.floor(maps.old.getZoom()), 13);
  await page.keyboard.press("n");
  await page.waitForSelector('#details >> text=oneway: 1 -> "1"');
  await page.keyboard.press("Escape");
  assert.ok(await page.isHidden("#details"));

  const canvas = page.locator("#new canvas");
  await canvas.press("Enter");
  await page.waitForSelector("text=roads polygon: attributes changed");
  await canvas.press("ArrowRight");
  await until(page, (maps) => maps.old.getCenter().lng > 7.4115);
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
  await until(page, drawnAtCentre, [["changed", "earth", "water"], ["changed", "earth"]]);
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
    await page.waitForSelector("text=brunnel renamed to structure");
  }
});

test("a tile that cannot be read is named, and the list does not claim to be whole", async (context) => {
  const broken = pyramid("broken", {});
  writeFileSync(join(broken, `14/${DEEP.x}/${DEEP.y}.mvt`), "no tile");
  const page = await newPage(context);
  await page.goto((await serve(broken, "--against", archives[0], "--maplibre", MAPLIBRE)).url);
  await page.waitForSelector("#notices >> text=tile 14/8529/5974");
  assert.match(await page.textContent("#progress"), /not complete/);
});

test("it answers only requests that are addressed to it, and serves no file by path", async () => {
  const { port } = new URL(url);
  const status = async (path, host = `127.0.0.1:${port}`) => {
    const [response] = await once(get({ host: "127.0.0.1", port, path, headers: { host } }), "response");
    return response.resume().statusCode;
  };
  assert.equal(await status("/setup"), 200);
  assert.equal(await status("/setup", `localhost:${port}`), 200);
  assert.equal(await status("/setup", `example.invalid:${port}`), 403);
  assert.equal(await status("/maplibre/maplibre-gl.css"), 200);
  for (const path of ["/maplibre/maplibre-gl-dev.mjs", "/maplibre/../package.json", "/style.json", "/old/3/4/2.mvt"]) {
    assert.equal(await status(path), 404, path);
  }
  assert.equal(await status("/old?tile=3/9/9"), 400);
});

test("a request does not wait behind connections that a browser opened and left idle", async (context) => {
  const idle = Array.from({ length: 20 }, () => connect(new URL(url).port, "127.0.0.1"));
  context.after(() => idle.forEach((socket) => socket.destroy()));
  assert.equal((await fetch(url, { signal: AbortSignal.timeout(4000) })).status, 200);
});

test("Ctrl-C ends it, and frees its port", async () => {
  const server = await serve(...archives);
  server.process.kill("SIGINT");
  assert.deepEqual(await once(server.process, "exit"), [130, null]);
  assert.equal((await serve(...archives, "--port", new URL(server.url).port)).url, server.url);
});
