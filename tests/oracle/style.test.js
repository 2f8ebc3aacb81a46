// Holds the evaluation of a style to MapLibre's own: what each style layer draws, how, and which styles are refused.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { test } from "node:test";

import * as spec from "@maplibre/maplibre-gl-style-spec";
import { layers as protomapsLayers, namedFlavor } from "@protomaps/basemaps";

import { data, folder, needsData, square, write } from "./kit.js";
import { DEEPEST_MAP_ZOOM, GROUPS, inspect, layerWith, painter, spelled, styleOf } from "./maplibre.js";
import { edited, readTiles, withTodaysKeys, writeTiles } from "./rewrite.js";

/** @typedef {import("./rewrite.js").Tile} Tile */
/** @typedef {import("@maplibre/maplibre-gl-style-spec").LayerSpecification} Layer */

/** @type {(tiles: Tile[]) => Tile[]} One tile a zoom, with one feature of each set of attributes but for numbers. */
function specimens(tiles) {
  const kind = ({ layer, type, properties }) =>
    JSON.stringify([layer, type, properties], (key, value) => {
      if (/name|ref|house|addr|wikidata/.test(key)) return typeof value;
      return typeof value === "number" && value > 30 ? Math.round(Math.log2(value)) : value;
    });
  const zooms = new Set(tiles.map(({ address: [z] }) => z));
  return [...zooms].map((z) => {
    const features = tiles.filter(({ address }) => address[0] === z).flatMap((tile) => tile.features);
    return { address: [z, 0, 0], features: [...new Map(features.map((each) => [kind(each), each])).values()] };
  });
}

/** @type {(file: string) => () => object} */
const shared = (file) => () => JSON.parse(readFileSync(resolve(data, "styles", file), "utf8"));

const protomaps = () => styleOf(protomapsLayers("tiles", namedFlavor("light"), { lang: "it" }));

const CASES = [
  { name: "Positron", archive: "monaco-tilemaker-a.mbtiles", readStyle: shared("openmaptiles-positron.json") },
  { name: "Shortbread", archive: "monaco-elivagar.pmtiles", readStyle: shared("shortbread.json") },
  { name: "Protomaps", archive: "firenze-protomaps.pmtiles", readStyle: protomaps },
  { name: "Protomaps with today's keys", archive: "firenze-protomaps.pmtiles", readStyle: protomaps, edit: withTodaysKeys },
];

/** @type {Record<string, Promise<Tile[]>>} */
const archives = {};

for (const [number, { name: title, archive, readStyle, edit = (feature) => feature }] of CASES.entries()) {
  test(`${title} draws ${archive} as in MapLibre`, needsData, async (context) => {
    // MapLibre warns of each feature that lacks a number which a filter compares.
    context.mock.method(console, "warn", () => {});
    const style = readStyle();
    assert.deepEqual(spec.validateStyleMin(style), []);
    write("style.json", JSON.stringify(style));
    const tiles = edited(await (archives[archive] ??= readTiles(archive)), edit);
    const deepest = Math.max(...tiles.map(({ address: [z] }) => z));
    const painters = style.layers.map((layer) => ({ layer, ...painter(layer) }));
    const strokes = (z, feature) => {
      const zooms = Array.from({ length: z === deepest ? DEEPEST_MAP_ZOOM + 1 - z : 1 }, (_, step) => z + step);
      return painters
        .filter(({ layer }) => layer["source-layer"] === feature.layer)
        .flatMap((each) => zooms.filter((zoom) => each.draws(zoom, feature)).map((zoom) => ({ ...each, zoom })));
    };

    await context.test("each style layer draws as many features at each zoom, and as many are never drawn", () => {
      const drawn = {};
      const undrawn = {};
      const count = (counts, key) => (counts[key] = (counts[key] ?? 0) + 1);
      for (const { address: [z], features } of tiles) {
        for (const feature of features) {
          const all = strokes(z, feature);
          all.forEach(({ layer, zoom }) => count(drawn, `${layer.id} z${zoom}`));
          if (all.length === 0) count(undrawn, `${feature.layer} z${z}`);
        }
      }
      const report = inspect(writeTiles(`all-${number}`, tiles));
      const byName = (rows, name) => Object.fromEntries(rows.map((row) => [`${row[name]} z${row.z}`, row.features]));
      assert.ok(report.drawn.length > 20);
      assert.deepEqual(byName(report.drawn, "style_layer"), drawn);
      assert.deepEqual(byName(report.undrawn, "layer"), undrawn);
      context.diagnostic(`${report.drawn.length} pairs of style layer and zoom`);
    });

    await context.test("each kind of feature has the same style layers, paint and layout", () => {
      const chosen = specimens(tiles);
      const path = writeTiles(`specimens-${number}`, chosen);
      let compared = 0;
      for (const { address, features } of chosen.filter((tile) => tile.features.length > 0)) {
        for (const { layer, feature: index, style_layers: looks } of inspect(path, address.join("/")).features) {
          const feature = features.filter((each) => each.layer === layer)[index];
          const ours = looks.flatMap((look) => look.zooms.map((z) => spelled({ ...look, z })));
          const theirs = strokes(address[0], feature).map(({ look, zoom }) => spelled(look(zoom, feature)));
          assert.deepEqual(ours, theirs);
          compared += ours.length;
        }
      }
      assert.ok(compared > 1000);
      context.diagnostic(`${compared} evaluations of paint and layout`);
    });
  });
}

/** @type {(layers: Layer[]) => string | undefined} */
function refusal(layers) {
  const path = folder("park", { "0/0/0": { land: [{ rings: [square(0, 0, 9)] }] } });
  write("style.json", JSON.stringify(styleOf(layers)));
  try {
    inspect(path);
    return undefined;
  } catch (error) {
    return error.message;
  }
}

const BROKEN = [
  { type: "lines" },
  { source: "other" },
  { "source-layer": undefined },
  { minzoom: "3" },
  { minzoom: -1 },
  { maxzoom: 25 },
  { filter: ["==", ["get", "kind"]] },
  { filter: ["equals", ["get", "kind"], "park"] },
  { filter: ["==", "$type", "Line"] },
  { filter: ["==", ["feature-state", "hover"], true] },
  { paint: { "line-colour": "red" } },
  { paint: { "line-color": "reddish" } },
  { paint: { "fill-color": "red" } },
  { paint: { "line-cap": "round" } },
  { paint: { "line-width": "2" } },
  { paint: { "line-width": -1 } },
  { paint: { "line-opacity": 1.5 } },
  { paint: { "line-width": ["+", ["zoom"], 1] } },
  { paint: { "line-width": ["interpolate", ["linear"], ["zoom"], 9, 1, 5, 2] } },
  { paint: { "line-width": { stops: [[9, 1], [5, 2]] } } },
  { paint: { "line-width": { stops: [] } } },
  { paint: { "line-color": ["match", ["get", "kind"], "a", "red", "a", "blue", "black"] } },
  { paint: { "line-translate": [1] } },
  { paint: { "line-translate": ["get", "shift"] } },
  { layout: { "line-cap": "pointed" } },
  { layout: { "line-width": 2 } },
  { layout: { "line-sort-key": ["feature-state", "rank"] } },
  { layout: { visibility: "hidden" } },
];

test("a layer that MapLibre rejects is refused by name", () => {
  const isValid = (members) => spec.validateStyleMin(JSON.parse(JSON.stringify(styleOf([layerWith(members)])))) == "";
  assert.deepEqual(BROKEN.filter(isValid), []);
  assert.deepEqual(BROKEN.filter((members) => !refusal([layerWith(members)])?.includes('layer "it"')), []);
});

test("every property of the specification is accepted with its default", () => {
  const defaults = (properties) =>
    Object.fromEntries(Object.entries(properties).flatMap(([name, it]) => ("default" in it ? [[name, it.default]] : [])));
  const layers = ["fill", "fill-extrusion", "line", "circle", "heatmap", "symbol"].map((type) => {
    const [paint, layout] = GROUPS.map((group) => defaults(spec.latest[`${group}_${type}`]));
    return layerWith({ id: type, type, paint, layout });
  });
  assert.deepEqual(spec.validateStyleMin(styleOf(layers)), []);
  assert.equal(refusal(layers), undefined);
});
