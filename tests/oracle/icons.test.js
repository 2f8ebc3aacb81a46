// Compares the images that `missing-icon` reports with those that MapLibre's own expressions ask for.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { test } from "node:test";

import * as spec from "@maplibre/maplibre-gl-style-spec";
import { layers as protomapsLayers, namedFlavor } from "@protomaps/basemaps";

import { data, needsData, tilegate, write } from "./kit.js";
import { DEEPEST_MAP_ZOOM, GROUPS, layerWith, styleOf } from "./maplibre.js";
import { edited, readTiles, withTodaysKeys, writeTiles } from "./rewrite.js";

/** @typedef {import("./rewrite.js").Tile} Tile */
/** @typedef {import("./rewrite.js").Feature} Feature */
/** @typedef {import("./maplibre.js").Layer} Layer */

const POINT = 1;

/** @type {(path: string | URL) => any} */
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
/** @type {(file: string) => any} UNDP publishes its style for OpenMapTiles together with its sprite. */
const undp = (file) => readJson(new URL(`node_modules/@undp-data/style/dist/${file}`, import.meta.url));

/**
 * @param {Layer} layer
 * @param {string[]} available
 * @returns {(zoom: number, feature: Feature) => string[]} The images that the layer asks for.
 */
function asker(layer, available) {
  const { filter } = spec.featureFilter(layer.filter, layer.id);
  const properties = GROUPS.flatMap((group) =>
    Object.entries(layer[group] ?? {})
      .filter(([name]) => /^(icon-image|text-field)$|-pattern$/.test(name))
      .map(([name, written]) => ({
        name,
        hasTokens: name === "icon-image" && !spec.isExpression(written),
        expression: spec.normalizePropertyExpression(written, name, spec.latest[`${group}_${layer.type}`][name]),
      })),
  );
  return (zoom, feature) => {
    const isActive = zoom + 1 > (layer.minzoom ?? 0) && zoom < (layer.maxzoom ?? Infinity);
    const isDrawn = layer.layout?.visibility !== "none" && (layer.type === "symbol" || feature.type !== POINT);
    if (properties.length === 0 || !isActive || !isDrawn || !filter({ zoom }, feature)) return [];
    return properties.flatMap(({ name, hasTokens, expression }) => {
      const value = expression.evaluate({ zoom }, feature, {}, undefined, available);
      if (name === "text-field") return value?.sections?.map((section) => section.image?.name) ?? [];
      const image = value?.name ?? value ?? "";
      return hasTokens ? image.replace(/{([^{}]+)}/g, (_, key) => feature.properties[key] ?? "") : image;
    });
  };
}

/**
 * @param {Tile[]} tiles
 * @param {Layer[]} layers
 * @param {string[]} available
 * @returns {Record<string, number>} For each missing image, how many features ask for it.
 */
function missingInMapLibre(tiles, layers, available) {
  const askers = layers.filter((layer) => layer["source-layer"]).map((layer) => ({ layer, ask: asker(layer, available) }));
  const deepest = Math.max(...tiles.map(({ address: [z] }) => z));
  const counts = {};
  for (const { address: [z], features } of tiles) {
    const zooms = Array.from({ length: z === deepest ? DEEPEST_MAP_ZOOM + 1 - z : 1 }, (_, step) => z + step);
    for (const feature of features) {
      const own = askers.filter(({ layer }) => layer["source-layer"] === feature.layer);
      for (const image of new Set(own.flatMap(({ ask }) => zooms.flatMap((zoom) => ask(zoom, feature))))) {
        if (image && !available.includes(image)) counts[image] = (counts[image] ?? 0) + 1;
      }
    }
  }
  return counts;
}

/**
 * @param {string} folder
 * @param {object} sprite
 * @returns {Record<string, number>} The same, as `verify` reports it.
 */
function missingInVerify(folder, sprite) {
  write("sprite.json", JSON.stringify(sprite));
  const flags = ["--map-style", "style.json", "--sprite", "sprite.json", "--limit", "0", "--format", "json"];
  const report = JSON.parse(tilegate("verify", folder, ...flags));
  assert.deepEqual(report.warnings, []);
  const counts = {};
  for (const { value, count } of report.examples.filter(({ rule }) => rule === "missing-icon")) {
    counts[value] = (counts[value] ?? 0) + count;
  }
  return counts;
}

const image = (key) => ["image", ["to-string", ["get", key]]];
const onPois = (id, layout) => layerWith({ id, type: "symbol", "source-layer": "poi", layout });
const FALLBACKS = [
  onPois("by class", { "icon-image": ["coalesce", image("subclass"), image("class"), ["image", "no-marker"]] }),
  onPois("or nothing", { "icon-image": ["coalesce", image("level"), image("class"), ["image", ""]] }),
  onPois("in the text", { "text-field": ["format", ["image", ["concat", ["get", "class"], "-11"]], {}, " ", {}] }),
];

const CASES = [
  { name: "UNDP's style", archive: "monaco-tilemaker-a.mbtiles", readStyle: () => undp("style.json"), hasSprite: true },
  { name: "fallbacks", archive: "monaco-tilemaker-a.mbtiles", readStyle: () => styleOf(FALLBACKS), hasSprite: true },
  {
    name: "VersaTiles' style",
    archive: "monaco-elivagar.pmtiles",
    readStyle: () => readJson(resolve(data, "styles", "shortbread.json")),
    prefix: "base:",
  },
  {
    name: "Protomaps' style",
    archive: "firenze-protomaps.pmtiles",
    readStyle: () => styleOf(protomapsLayers("tiles", namedFlavor("light"), { lang: "it" })),
  },
];

for (const [number, { name, archive, readStyle, hasSprite, prefix = "" }] of CASES.entries()) {
  test(`the same images are missing as in MapLibre, with ${name}`, needsData, async (context) => {
    // MapLibre warns of each feature that lacks a number which a filter compares.
    context.mock.method(console, "warn", () => {});
    const style = readStyle();
    write("style.json", JSON.stringify(style));
    const tiles = edited(await readTiles(archive), withTodaysKeys);
    const folder = writeTiles(`icons-${number}`, tiles);
    const asked = Object.keys(missingInMapLibre(tiles, style.layers, [])).sort();
    assert.ok(asked.length > 0);
    const half = asked.filter((_, index) => index % 2).map((each) => [each.slice(prefix.length), { width: 9, height: 9 }]);
    const sprites = [{}, Object.fromEntries(half), ...(hasSprite ? [undp("sprite/sprite.json")] : [])];
    for (const sprite of sprites) {
      const available = Object.keys(sprite).map((each) => prefix + each);
      assert.deepEqual(missingInVerify(folder, sprite), missingInMapLibre(tiles, style.layers, available));
    }
  });
}
