// The corners of MapLibre's evaluation, where its renderer does what a reader of the specification would not expect.

import assert from "node:assert/strict";
import { test } from "node:test";

import * as spec from "@maplibre/maplibre-gl-style-spec";

import { tilegate, write } from "./kit.js";
import { DEEPEST_MAP_ZOOM, inspect, layerWith, painter, spelled, styleOf } from "./maplibre.js";
import { writeTiles } from "./rewrite.js";

/** @typedef {import("@maplibre/maplibre-gl-style-spec").LayerSpecification} Layer */

const LINE = { layer: "land", type: 2, geometry: [9, 0, 0, 10, 200, 200] };
const VALUES = [undefined, "a", "A", "á", "b", "", "1", 0, 1, 1.5, 7, true, false];
/** A line for each pair of values of the keys `k` and `j`. */
const FEATURES = VALUES.flatMap((k) =>
  [undefined, "b", 1].map((j) => {
    const entries = Object.entries({ k, j }).filter(([, value]) => value !== undefined);
    return { ...LINE, properties: Object.fromEntries(entries) };
  }),
);
const tiles = writeTiles("corners", [{ address: [0, 0, 0], features: FEATURES }]);

/** @type {(text: unknown) => object} */
const label = (text) => ({ type: "symbol", layout: { "text-field": text } });
/** @type {(width: unknown) => object} */
const wide = (width) => ({ paint: { "line-width": width } });
/** @type {(filter: unknown) => object} */
const filtered = (filter) => ({ filter });
/** @type {(options: object) => object} */
const collated = (options) => filtered(["==", ["to-string", ["get", "k"]], "a", ["collator", options]]);

const CORNERS = {
  "a filter that mixes legacy and expression syntax": [
    ["all", ["==", "$type", "LineString"], ["match", ["get", "k"], ["a", "b"], true, false]],
    ["all", ["==", "k", "a"], ["==", ["get", "j"], "b"]],
    ["any", ["!=", "k", "a"], ["==", ["get", "j"], "b"]],
  ].map(filtered),
  "a legacy comparison with a key that is missing or of another type": [
    ["any", ["!=", "k", 1], ["==", "j", "b"]],
    ["any", ["!=", "k", "a"]],
    ["none", ["!=", "k", "a"], ["!=", "j", 1]],
    ["any", [">", "k", 1], ["<=", "j", "b"]],
    ["none", [">=", "k", "a"]],
    ["any", ["!in", "k", "a", 1]],
  ].map(filtered),
  "a section of a label that is only white space": ["\n", " ", ""].map((gap) =>
    label(["format", ["to-string", ["get", "k"]], {}, gap, {}, ["to-string", ["get", "j"]], {}]),
  ),
  "a collator": [{}, { "case-sensitive": true }, { "diacritic-sensitive": true }].map(collated),
  "repeated stops in a legacy function": [
    { stops: [[2, 1], [5, 2], [5, 6], [9, 8]] },
    { type: "interval", stops: [[2, 1], [5, 2], [5, 6], [9, 8]] },
    { property: "k", stops: [[0, 1], [1, 2], [1, 6], [9, 8]] },
  ].map(wide),
  "legacy filters that have no plain expression": [
    ["none", ["has", "k"]],
    ["none", ["!has", "k"], ["has", "j"]],
    ["in", "k", 1.5, 7],
    ["!in", "k", 1.5, "a", true],
  ].map(filtered),
  "a legacy function that finds no value": [
    { type: "categorical", property: "k", stops: [["a", 3], ["b", 0]] },
    { type: "categorical", property: "k", stops: [[true, 3]], default: 0 },
    { type: "identity", property: "k" },
    { type: "identity", property: "k", default: 4 },
  ].map(wide),
  "a feature that cannot be seen": [
    wide(["match", ["get", "k"], "a", 2, 0]),
    { paint: { "line-color": ["match", ["get", "k"], "a", "red", "b", "rgba(9, 9, 9, 0)", "transparent"] } },
    { paint: { "line-opacity": ["interpolate", ["linear"], ["zoom"], 3.5, 0, 5, ["to-number", ["has", "k"]]] } },
  ],
};

for (const [title, cases] of Object.entries(CORNERS)) {
  test(`as in MapLibre: ${title}`, (context) => {
    context.mock.method(console, "warn", () => {});
    const layers = cases.map((members, index) => layerWith({ ...members, id: `case-${index}` }));
    write("style.json", JSON.stringify(styleOf(layers)));
    const zooms = Array.from({ length: DEEPEST_MAP_ZOOM + 1 }, (_, zoom) => zoom);
    const theirs = layers.map(painter).flatMap(({ draws, look }) =>
      FEATURES.flatMap((feature, index) =>
        zooms.filter((zoom) => draws(zoom, feature)).map((zoom) => `${index} ${spelled(look(zoom, feature))}`),
      ),
    );
    const ours = inspect(tiles, "0/0/0").features.flatMap(({ feature: index, style_layers: looks }) =>
      looks.flatMap((look) => look.zooms.map((z) => `${index} ${spelled({ ...look, z })}`)),
    );
    assert.deepEqual(ours.sort(), theirs.sort());
    assert.ok(theirs.length > 0);
  });
}

/**
 * @param {string} name Of a dataset that does not exist yet.
 * @param {object} style
 * @returns {(edited: object) => any} Checks that the same tiles give the same map under another style.
 */
function sameMapAs(name, style) {
  const flags = ["--root", name, "--dataset", name, "--map-style", "style.json", "--format", "json"];
  write("style.json", JSON.stringify(style));
  tilegate("bless", tiles, ...flags);
  return (edited) => {
    write("style.json", JSON.stringify(edited));
    return JSON.parse(tilegate("check", tiles, "--expect-same-map", ...flags));
  };
}

test("what the library cannot evaluate is not judged for its layer, and refuses no style", () => {
  const layers = [
    { paint: { "line-color": "oklch(70% 0.1 200)" } },
    { paint: { "line-color": ["interpolate-oklab", ["linear"], ["zoom"], 1, "red", 9, "blue"] } },
    { type: "symbol", layout: { "text-field": "{k}", "text-offset": ["semiliteral", [["number", ["get", "j"]], 1]] } },
    { layout: { "line-cap": ["match", ["get", "k"], "a", "round", "butt"] } },
    { paint: { "line-dasharray": ["match", ["get", "k"], "a", ["literal", [1, 2]], ["literal", [3, 1]]] } },
  ].map((members, index) => layerWith({ ...members, id: `case-${index}` }));
  assert.deepEqual(spec.validateStyleMin(styleOf(layers)), []);
  const report = sameMapAs("newer", styleOf(layers))(styleOf(layers));
  assert.equal(report.exit_code, 0);
  assert.deepEqual(report.warnings.join().match(/case-\d/g).sort(), ["case-0", "case-1", "case-2"]);
});

test("a style that MapLibre migrated is the same map, and an edit of another source's layer is named", () => {
  const legacy = { filter: ["all", ["==", "k", "a"], ["!has", "j"]], ...wide({ base: 1.4, stops: [[2, 1], [9, 8]] }) };
  const style = styleOf([
    { id: "sky", type: "background", paint: { "background-color": { stops: [[1, "red"], [9, "blue"]] } } },
    { id: "relief", type: "raster", source: "relief", paint: { "raster-opacity": { stops: [[1, 1], [9, 0]] } } },
    { id: "route", type: "line", source: "route", ...legacy },
    layerWith(legacy),
  ]);
  style.sources.relief = { type: "raster", url: "relief.json" };
  style.sources.route = { type: "geojson", data: "route.json" };
  const check = sameMapAs("migrated", style);
  const migrated = spec.migrate(structuredClone(style));
  assert.notDeepEqual(migrated.layers, style.layers);
  assert.equal(check(migrated).exit_code, 0);

  migrated.layers[2].filter[1][2] = "b";
  const report = check(migrated);
  assert.equal(report.exit_code, 1);
  assert.match(report.other_map_changes.join(), /^route: /);
});
