// Holds `style-broken` to MapLibre's own filters: every style layer that a change leaves with no feature is named.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { test } from "node:test";

import { featureFilter } from "@maplibre/maplibre-gl-style-spec";

import { data, needsData, tilegate } from "./kit.js";
import { edited, readTiles, replacing, writeTiles } from "./rewrite.js";

/** @typedef {import("./rewrite.js").Tile} Tile */
/** @typedef {import("./rewrite.js").Edit} Edit */

const GREATEST_VIEW_ZOOM = 22;

/**
 * @param {import("@maplibre/maplibre-gl-style-spec").StyleSpecification} style
 * @param {Tile[]} tiles
 * @returns {string[]} The ids of the style layers that take some feature, at some zoom of the view.
 */
function drawing(style, tiles) {
  const deepest = Math.max(...tiles.map(({ address: [z] }) => z));
  const takesAFeature = (layer) => {
    const { filter } = featureFilter(layer.filter, layer.id);
    const takes = (zoom) => (feature) => feature.layer === layer["source-layer"] && filter({ zoom }, feature);
    for (let zoom = Math.floor(layer.minzoom ?? 0); zoom < (layer.maxzoom ?? GREATEST_VIEW_ZOOM); zoom++) {
      const shown = tiles.filter(({ address: [z] }) => z === Math.min(zoom, deepest));
      if (shown.some(({ features }) => features.some(takes(zoom)))) return true;
    }
    return false;
  };
  const isVisible = (layer) => layer["source-layer"] && layer.layout?.visibility !== "none";
  return style.layers.filter((layer) => isVisible(layer) && takesAFeature(layer)).map((layer) => layer.id);
}

/** @type {(layer: string, key: string) => Edit} */
const renaming = (layer, key) => replacing(layer, key, (value) => ({ renamed: value }));
/** @type {(layer: string, key: string) => Edit} */
const toString = (layer, key) => replacing(layer, key, (value) => ({ [key]: String(value) }));
/** @type {(layer: string, key: string, value: string) => Edit} */
const losing = (layer, key, value) => (feature) =>
  feature.layer === layer && feature.properties[key] === value ? undefined : feature;
/** @type {(layer: string) => Edit} */
const losingLayer = (layer) => (feature) => (feature.layer === layer ? undefined : feature);

const CASES = [
  {
    archive: "monaco-tilemaker-a.mbtiles",
    style: "openmaptiles-positron.json",
    breaking: [
      renaming("transportation", "brunnel"),
      toString("boundary", "admin_level"),
      renaming("transportation", "class"),
      losing("transportation", "class", "path"),
      losingLayer("building"),
    ],
    // This edition of the style has no arrows for one-way streets.
    harmless: toString("transportation", "oneway"),
  },
  {
    archive: "monaco-elivagar.pmtiles",
    style: "shortbread.json",
    breaking: [
      renaming("streets", "tunnel"),
      toString("streets", "oneway"),
      toString("streets", "bridge"),
      renaming("land", "kind"),
      losing("streets", "kind", "steps"),
      losingLayer("buildings"),
    ],
    harmless: renaming("streets", "surface"),
  },
];

for (const { archive, style: file, breaking, harmless } of CASES) {
  test(`${file} on ${archive}`, needsData, async (context) => {
    // MapLibre warns of each feature that lacks a number which a filter compares.
    context.mock.method(console, "warn", () => {});
    const path = resolve(data, "styles", file);
    const style = JSON.parse(readFileSync(path, "utf8"));
    const tiles = await readTiles(archive);
    const drawnBefore = drawing(style, tiles);
    tilegate("bless", writeTiles(`${archive}-old`, tiles), "--root", `${archive}-root`);

    const outcome = (edit, name) => {
      const changed = edited(tiles, edit);
      const drawn = drawing(style, changed);
      const folder = writeTiles(`${archive}-${name}`, changed);
      const report = JSON.parse(
        tilegate("check", folder, "--root", `${archive}-root`, "--map-style", path, "--format", "json"),
      );
      assert.equal(report.status, "mismatch", `edit ${name} changes nothing`);
      const named = report.style_broken.flatMap((finding) => finding.style_layers);
      return { stopped: drawnBefore.filter((id) => !drawn.includes(id)), named };
    };
    const outcomes = breaking.map(outcome);
    assert.ok(outcomes.filter(({ stopped }) => stopped.length > 0).length >= 3, "few edits stop a style layer");
    outcomes.forEach(({ stopped, named }, number) => {
      assert.notDeepEqual(named, [], `edit ${number}`);
      assert.deepEqual(stopped.filter((id) => !named.includes(id)), [], `edit ${number}`);
    });
    assert.deepEqual(outcome(harmless, "harmless"), { stopped: [], named: [] });
  });
}
