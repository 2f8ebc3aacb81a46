// Holds the reading of MapLibre Tiles to `@maplibre/mlt`, the decoder of MapLibre GL JS. What that decodes is written
// out as MVT, which must have the root of the MLT.

import assert from "node:assert/strict";
import { resolve } from "node:path";
import { test } from "node:test";

import { GEOMETRY_TYPE, decodeTile, encodeTile } from "@maplibre/mlt";
import { tileIdToZxy } from "pmtiles";

import { asDouble, data, encodeMvt, needsData, openPmtiles, square, tilegate, write } from "./kit.js";

const { POINT, MULTIPOINT, LINESTRING, MULTILINESTRING } = GEOMETRY_TYPE;

/**
 * @param {import("@maplibre/mlt").Geometry} geometry
 * @returns {{type: number, numbers: number[]}} MVT's geometry type and command stream.
 */
function commands({ type, coordinates }) {
  let cursor = { x: 0, y: 0 };
  const steps = (points) =>
    points.flatMap((point) => {
      const step = [point.x - cursor.x, point.y - cursor.y];
      cursor = point;
      return step.map((size) => (size << 1) ^ (size >> 31));
    });
  const moveTo = (points) => [(points.length << 3) | 1, ...steps(points)];
  const path = ([first, ...rest]) => [...moveTo([first]), (rest.length << 3) | 2, ...steps(rest)];
  if (type === POINT || type === MULTIPOINT) return { type: 1, numbers: moveTo(coordinates.flat()) };
  if (type === LINESTRING || type === MULTILINESTRING) return { type: 2, numbers: coordinates.flatMap(path) };
  return { type: 3, numbers: coordinates.flatMap((ring) => [...path(ring.slice(0, -1)), 15]) };
}

/**
 * Numbers are written as doubles, and compared by value.
 * @param {Uint8Array} mlt
 * @returns {Uint8Array}
 */
function toMvt(mlt) {
  const toFeature = ({ id, geometry, properties }) => {
    const { type, numbers } = commands(geometry);
    return { id, type, properties, geometry: numbers };
  };
  const toLayer = (table) => ({ name: table.name, extent: table.extent, features: table.getFeatures().map(toFeature) });
  return encodeMvt(decodeTile(mlt).map(toLayer), asDouble);
}

write("policy.toml", 'numbers_by_value = true\nordered_layers = ["*"]\n');
const root = (archive) => tilegate("digest", archive, "--policy", "policy.toml");

test("a tile from the JavaScript encoder, with every type of geometry", () => {
  const closed = (ring) => [...ring, ring[0]];
  const lake = [closed(square(0, 0, 99)), closed(square(9, 9, 5).reverse())];
  const backwards = [closed(square(200, 0, 9).reverse())];
  const road = [[-5, 1], [900, 2], [900, 5000]];
  const encode = (depth) => {
    const features = [
      { type: "Point", coordinates: road[0] },
      { type: "MultiPoint", coordinates: road },
      { type: "LineString", coordinates: road },
      { type: "MultiLineString", coordinates: [road, road.slice(1)] },
      { type: "Polygon", coordinates: backwards },
      { type: "MultiPolygon", coordinates: [lake, lake] },
    ].map((geometry, id) => {
      const properties = id % 2 ? { name: `Åre ${id}`, depth } : { width: id + 0.5, lit: id > 0 };
      return { id, geometry, properties };
    });
    return encodeTile([{ name: "land", extent: 512, features }]);
  };
  write("mlt/3/4/2.mlt", encode(-3));
  write("same/3/4/2.mvt", toMvt(encode(-3)));
  write("other/3/4/2.mvt", toMvt(encode(-4)));
  assert.equal(root("mlt"), root("same"));
  assert.notEqual(root("mlt"), root("other"));
});

test("converted archives", needsData, async () => {
  for (const name of ["countries", "island"]) {
    const path = resolve(data, `mlt/${name}.pmtiles`);
    const archive = openPmtiles(path);
    const { maxZoom } = await archive.getHeader();
    for (let id = 0; tileIdToZxy(id)[0] <= maxZoom; id++) {
      const tile = await archive.getZxy(...tileIdToZxy(id));
      if (tile) write(`${name}/${tileIdToZxy(id).join("/")}.mvt`, toMvt(new Uint8Array(tile.data)));
    }
    assert.equal(root(path), root(name));
  }
});
