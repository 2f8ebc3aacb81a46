// Starts `tilegate review` on small archives, and looks at its maps. MapLibre comes from its npm package.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

import { browser, MARKUP } from "./browser.js";
import { binary, folder, scratch, square } from "./kit.js";

/** @typedef {import("playwright-core").Page} Page */

export const MAPLIBRE = fileURLToPath(new URL("node_modules/maplibre-gl", import.meta.url));
export const DESKTOP = { viewport: { width: 1000, height: 600 } };

/**
 * Starts a server, which may have as many open files as macOS allows, and is stopped after the tests.
 * @param {string[]} args
 * @returns {Promise<{url: string, process: import("node:child_process").ChildProcess}>}
 */
export async function serve(...args) {
  const command = ["-c", 'ulimit -n 256 && exec "$@"', "sh", binary, "review", ...args];
  const process = spawn("sh", command, { cwd: scratch, stdio: ["ignore", "pipe", "ignore"] });
  after(() => process.kill("SIGKILL"));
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
export async function newPage(context, device = DESKTOP) {
  const page = await browser.newPage({ reducedMotion: "reduce", ...device });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  context.after(() => page.close().then(() => assert.deepEqual(errors, [])));
  return page;
}

/**
 * Waits until a function of the page's two maps gives what is expected.
 * @param {Page} page
 * @param {((maps: {old: any, new: any}) => unknown) | string} probe The function, or its source text.
 * @param {unknown} expected
 */
export async function until(page, probe, expected = true) {
  let found;
  for (const deadline = Date.now() + 30_000; Date.now() < deadline; await page.waitForTimeout(50)) {
    found = await page.evaluate(`import("/main.js").then(({ maps }) => maps && (${probe})(maps))`);
    if (JSON.stringify(found) === JSON.stringify(expected)) return;
  }
  assert.deepEqual(found, expected);
}

/** @type {(maps: {old: any, new: any}) => string[][]} The source layers at the centre of each map. */
export const drawnAtCentre = (maps) =>
  [maps.old, maps.new].map((map) => {
    const features = map.queryRenderedFeatures(map.project(map.getCenter()));
    return [...new Set(features.map((feature) => feature.sourceLayer).filter(Boolean))].sort();
  });

// Land from z3 to z14 over one spot. At z13 and z14 a key is renamed; at z14 a lake goes and a number becomes text.
export const DEEP = { x: 8529, y: 5974 };
const land = [{ rings: [square(0, 0, 4096)] }];
const lake = { id: 7, rings: [square(2500, 2500, 1000)], attributes: { class: "lake", name: MARKUP } };
const pond = { id: 8, rings: [square(100, 100, 200)], attributes: { class: "pond" } };
const bridge = (attributes) => [{ rings: [square(1000, 1000, 400)], attributes }];

/**
 * @param {string} stem
 * @param {Record<number, object>} layersByZoom
 */
export function pyramid(stem, layersByZoom) {
  const zooms = Array.from({ length: 12 }, (_, index) => index + 3);
  const address = (z) => `${z}/${DEEP.x >> (14 - z)}/${DEEP.y >> (14 - z)}`;
  return folder(stem, Object.fromEntries(zooms.map((z) => [address(z), { earth: land, ...layersByZoom[z] }])));
}

export const archives = [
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
