// An independent reading of a PMTiles archive, by the libraries that MapLibre GL itself uses.
// `node oracle.js ARCHIVE` prints what `tilegate rings ARCHIVE` must print.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

import { VectorTile } from "@mapbox/vector-tile";
import { classifyRings } from "@maplibre/maplibre-gl-style-spec";
import earcut, { deviation, flatten } from "earcut";
import { PbfReader } from "pbf";
import { PMTiles, tileIdToZxy } from "pmtiles";

/** @typedef {{x: number, y: number}[] & {area?: number}} Ring */

const MAX_RINGS = 500;

/**
 * @param {string} path
 * @returns {AsyncGenerator<[string, VectorTile]>} Each addressed tile, in id order.
 */
async function* tiles(path) {
  const bytes = new Uint8Array(readFileSync(path));
  const source = { getKey: () => path, getBytes: async (at, size) => ({ data: bytes.slice(at, at + size).buffer }) };
  const archive = new PMTiles(source);
  const header = await archive.getHeader();
  async function* walk(offset, length) {
    for (const entry of await archive.cache.getDirectory(source, offset, length, header)) {
      if (entry.runLength === 0) yield* walk(header.leafDirectoryOffset + entry.offset, entry.length);
      for (let id = entry.tileId; id < entry.tileId + entry.runLength; id++) {
        const address = tileIdToZxy(id);
        const { data } = await archive.getZxy(...address);
        yield [address.join("/"), new VectorTile(new PbfReader(new Uint8Array(data)))];
      }
    }
  }
  yield* walk(header.rootDirectoryOffset, header.rootDirectoryLength);
}

/**
 * MapLibre's clamp is a quickselect, which leaves the order of holes, and the choice among equal areas, open.
 * So a clamped polygon is put in a fixed order, after checking that it keeps the very areas that MapLibre keeps.
 * @param {Ring[]} rings
 * @returns {Ring[][]}
 */
function polygons(rings) {
  const drawn = classifyRings(rings, MAX_RINGS);
  const areas = (polygon) => polygon.map((ring) => ring.area).sort((a, b) => a - b);
  return classifyRings(rings).map(([outer, ...holes], index) => {
    if (holes.length < MAX_RINGS) return drawn[index];
    const kept = [outer, ...holes.sort((a, b) => b.area - a.area).slice(0, MAX_RINGS - 1)];
    assert.deepEqual(areas(kept), areas(drawn[index]));
    return kept;
  });
}

/**
 * @param {Ring[]} polygon
 * @returns {number} How many holes reach past the outer ring's box.
 */
function misattached([outer, ...holes]) {
  const escapes = (hole, axis) => {
    const low = outer.reduce((least, point) => Math.min(least, point[axis]), Infinity);
    const high = outer.reduce((most, point) => Math.max(most, point[axis]), -Infinity);
    return hole.some((point) => point[axis] < low || point[axis] > high);
  };
  return holes.filter((hole) => escapes(hole, "x") || escapes(hole, "y")).length;
}

/**
 * @param {string} path
 * @param {typeof earcut} triangulate
 * @returns {Promise<{dump: string, counts: Record<string, number>}>}
 */
export async function read(path, triangulate = earcut) {
  let dump = "";
  const counts = { polygons: 0, tessellation: 0, "misattached-hole": 0 };
  for await (const [address, tile] of tiles(path)) {
    for (const [name, layer] of Object.entries(tile.layers)) {
      for (let index = 0; index < layer.length; index++) {
        const feature = layer.feature(index);
        if (feature.type !== 3) continue;
        const groups = polygons(feature.loadGeometry());
        const sizes = groups.map((polygon) => polygon.map((ring) => ring.length).join("+")).join("|");
        dump += `${address} ${name} ${index} ${sizes || "-"}\n`;
        for (const polygon of groups) {
          const { vertices, holes } = flatten(polygon.map((ring) => ring.map(({ x, y }) => [x, y])));
          counts.polygons += 1;
          counts.tessellation += Number(deviation(vertices, holes, 2, triangulate(vertices, holes, 2)) > 0.01);
          counts["misattached-hole"] += misattached(polygon);
        }
      }
    }
  }
  return { dump, counts };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) process.stdout.write((await read(process.argv[2])).dump);
