// Reads other producers' archives with other people's decoders, and writes them again with changed attributes.

import { join, resolve } from "node:path";

import { VectorTile } from "@mapbox/vector-tile";
import { PbfReader } from "pbf";
import { tileIdToZxy } from "pmtiles";

import { asDouble, data, encodeMvt, openPmtiles, scratch, tilegate, write } from "./kit.js";

/** @typedef {import("pmtiles").PMTiles} PMTiles */
/** @typedef {import("./kit.js").Properties} Properties */
/** @typedef {import("./kit.js").MvtFeature & {layer: string}} Feature */
/** @typedef {{address: number[], features: Feature[]}} Tile */
/** @typedef {(feature: Feature) => Feature | undefined} Edit */

/**
 * @param {Uint8Array} bytes
 * @returns {Feature[]}
 */
function decode(bytes) {
  const pbf = new PbfReader(bytes);
  return Object.values(new VectorTile(pbf).layers).flatMap((layer) =>
    Array.from({ length: layer.length }, (_, index) => {
      const { id, type, properties, _geometry: geometryAt } = layer.feature(index);
      pbf.pos = geometryAt;
      const stream = new PbfReader(pbf.readBytes());
      const geometry = [];
      while (stream.pos < stream.length) geometry.push(stream.readVarint());
      return { layer: layer.name, id, type, properties, geometry };
    }),
  );
}

/**
 * @param {PMTiles} archive
 * @param {number} offset
 * @param {number} length
 * @returns {Promise<import("pmtiles").Entry[]>} The tile entries under a directory.
 */
async function entries(archive, offset, length) {
  const header = await archive.getHeader();
  const directory = await archive.cache.getDirectory(archive.source, offset, length, header);
  const below = (entry) =>
    entry.runLength > 0 ? entry : entries(archive, header.leafDirectoryOffset + entry.offset, entry.length);
  return (await Promise.all(directory.map(below))).flat();
}

/**
 * @param {string} name A file of the data's `archives` folder.
 * @returns {Promise<Tile[]>} One tile for each distinct blob.
 */
export async function readTiles(name) {
  const path = join(scratch, `${name}.pmtiles`);
  tilegate("mutate", resolve(data, "archives", name), "-o", path, "--op", "regzip");
  const archive = openPmtiles(path);
  const { rootDirectoryOffset, rootDirectoryLength } = await archive.getHeader();
  const all = await entries(archive, rootDirectoryOffset, rootDirectoryLength);
  const tiles = [];
  for (const { tileId } of new Map(all.map((entry) => [entry.offset, entry])).values()) {
    const address = tileIdToZxy(tileId);
    tiles.push({ address, features: decode(new Uint8Array((await archive.getZxy(...address)).data)) });
  }
  return tiles;
}

/**
 * @param {Tile[]} tiles
 * @param {Edit} edit
 * @returns {Tile[]}
 */
export function edited(tiles, edit) {
  return tiles.map(({ address, features }) => ({ address, features: features.map(edit).filter(Boolean) }));
}

/**
 * @param {string} layer
 * @param {string} key
 * @param {(value: string | number | boolean) => Properties} replace Gives the attributes that take the key's place.
 * @returns {Edit}
 */
export function replacing(layer, key, replace) {
  return (feature) => {
    const { [key]: value, ...others } = feature.properties;
    if (feature.layer !== layer || value === undefined) return feature;
    return { ...feature, properties: { ...others, ...replace(value) } };
  };
}

/**
 * Writes a z/x/y folder inside the scratch folder.
 * @param {string} stem
 * @param {Tile[]} tiles
 * @returns {string} The stem.
 */
export function writeTiles(stem, tiles) {
  for (const { address, features } of tiles) {
    const names = [...new Set(features.map((feature) => feature.layer))];
    const layers = names.map((name) => ({ name, features: features.filter((feature) => feature.layer === name) }));
    write(join(stem, `${address.join("/")}.mvt`), encodeMvt(layers, asDouble));
  }
  return stem;
}

/** @type {Edit} Florence is of an older schema of Protomaps, whose keys have a prefix that today's style does not know. */
export function withTodaysKeys(feature) {
  const entries = Object.entries(feature.properties).map(([key, value]) => [key.replace("pmap:", ""), value]);
  return { ...feature, properties: Object.fromEntries(entries) };
}
