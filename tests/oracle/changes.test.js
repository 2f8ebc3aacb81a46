// A basemap maintainer's changes to real tiles, explained from the baseline alone.

import assert from "node:assert/strict";
import { test } from "node:test";

import { needsData, tilegate } from "./kit.js";
import { edited, readTiles, replacing, writeTiles } from "./rewrite.js";

const LINE = 2;

/**
 * @param {number[]} geometry The commands of some lines.
 * @param {(line: number[][]) => number[][]} edit Gives the new points of one line.
 * @returns {number[]}
 */
function withLines(geometry, edit) {
  const numbers = [...geometry];
  let cursor = [0, 0];
  const readPoint = () => (cursor = numbers.splice(0, 2).map((step, axis) => cursor[axis] + ((step >> 1) ^ -(step & 1))));
  const readCommand = () => Array.from({ length: numbers.shift() >> 3 }, readPoint);
  const lines = [];
  while (numbers.length > 0) lines.push([...readCommand(), ...readCommand()]);

  cursor = [0, 0];
  const writePoint = (point) => {
    const steps = point.map((at, axis) => at - cursor[axis]);
    cursor = point;
    return steps.map((step) => (step << 1) ^ (step >> 31));
  };
  const writeLine = ([first, ...rest]) => [9, ...writePoint(first), (rest.length << 3) | 2, ...rest.flatMap(writePoint)];
  return lines.map(edit).flatMap(writeLine);
}

test("a rename, an accident beside it, and a lost kind of shop", needsData, async () => {
  const tiles = await readTiles("monaco-tilemaker-a.mbtiles");
  tilegate("bless", writeTiles("old", tiles));
  const features = tiles.flatMap((tile) => tile.features);
  const having = (layer, key) => features.filter((each) => each.layer === layer && key in each.properties);

  const renamed = edited(tiles, replacing("transportation", "brunnel", (structure) => ({ structure })));
  const rename = `brunnel renamed to structure (${having("transportation", "brunnel").length} features)`;
  const expect = ["--expect", "transportation.brunnel", "--expect", "transportation.structure", "--format", "json"];
  const meant = JSON.parse(tilegate("check", writeTiles("renamed", renamed), ...expect));
  assert.deepEqual([meant.status, meant.explanation.map(({ text }) => text)], ["expected", [rename]]);

  const retyped = edited(renamed, replacing("transportation", "oneway", (value) => ({ oneway: String(value) })));
  const accident = `oneway: number -> string (${having("transportation", "oneway").length} features); e.g. 1 -> "1"`;
  const unmeant = JSON.parse(tilegate("check", writeTiles("retyped", retyped), ...expect));
  assert.deepEqual([unmeant.status, unmeant.unexpected.map(({ text }) => text)], ["mismatch", [accident]]);

  const isPharmacy = ({ properties }) => properties.subclass === "pharmacy";
  const shops = edited(tiles, (feature) => (isPharmacy(feature) ? undefined : feature));
  const town = shops.find((tile) => tile.address[0] === 14 && tile.features.some(({ layer }) => layer === "poi"));
  const tap = { ...features.find(isPharmacy), properties: { subclass: "drinking_water" } };
  town.features.push(...Array(21).fill(tap));
  const pharmacies = features.filter(isPharmacy).length;
  const swap = [`subclass = pharmacy is gone (${pharmacies} features)`, "subclass = drinking_water is new (21 features)"];
  const report = tilegate("check", writeTiles("shops", shops), "--limit", "1");
  assert.ok(swap.every((words) => report.includes(words)), report);
});

test("one-way roads that are reversed while every road moves are not geometry alone", needsData, async () => {
  const tiles = await readTiles("monaco-tilemaker-a.mbtiles");
  const flags = ["--root", "moved", "--dataset", "moved", "--format", "json"];
  tilegate("bless", writeTiles("unmoved", tiles), ...flags);
  const statusOf = (name, isReversed) => {
    const moved = edited(tiles, (feature) => {
      if (feature.layer !== "transportation" || feature.type !== LINE) return feature;
      const turned = (line) => (isReversed(feature.properties) ? line.reverse() : line);
      return { ...feature, geometry: withLines(feature.geometry, (line) => turned(line.map(([x, y]) => [x + 1, y]))) };
    });
    return JSON.parse(tilegate("check", writeTiles(name, moved), "--expect", "transportation:geometry", ...flags)).status;
  };
  assert.equal(statusOf("none-reversed", () => false), "expected");
  assert.equal(statusOf("all-reversed", ({ oneway }) => oneway === 1), "mismatch");
  assert.equal(statusOf("some-reversed", (road) => road.oneway === 1 && road.class === "secondary"), "mismatch");
});

test("Florence painted in reverse order differs under the settings of init", needsData, async () => {
  const tiles = await readTiles("firenze-protomaps.pmtiles");
  const flags = ["--root", "florence", "--dataset", "florence", "--format", "json"];
  tilegate("init", writeTiles("florence-tiles", tiles), ...flags);
  tilegate("bless", "florence-tiles", ...flags);
  const isReversed = ({ layer }) => layer === "roads" || layer === "landuse";
  const reversed = tiles.map(({ address, features }) => ({
    address,
    features: [...features.filter((each) => !isReversed(each)), ...features.filter(isReversed).reverse()],
  }));
  const { status, explanation } = JSON.parse(tilegate("check", writeTiles("florence-reversed", reversed), ...flags));
  const said = new Set(explanation.map(({ layer, kind }) => `${layer} ${kind}`));
  assert.deepEqual([status, said], ["mismatch", new Set(["landuse paint-order", "roads paint-order"])]);
});
