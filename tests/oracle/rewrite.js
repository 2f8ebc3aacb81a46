// Reads other producers' archives with other people's decoders, and writes them again with changed attributes.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

import { VectorTile } from "@mapbox/vector-tile";
import { PbfReader, PbfWriter } from "pbf";
import { PMTiles, tileIdToZxy } from "pmtiles";

import { scratch, tilegate } from "./kit.js";

/** @typedef {Record<string, string | number | boolean>} Properties */
/** @typedef {{layer: string, id?: number, type: number, properties: Properties, geometry: Uint8Array}} Feature */
/** @typedef {{address: number[], features: Feature[]}} Tile */
/** @typedef {(feature: Feature) => Feature | undefined} Edit */

export const data = process.env.TILEGATE_TEST_DATA;
export const needsData = { skip: !data && "needs TILEGATE_TEST_DATA" };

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
      return { layer: layer.name, id, type, properties, geometry: pbf.readBytes() };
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
  const bytes = new Uint8Array(readFileSync(path));
  const getBytes = async (at, size) => ({ data: bytes.slice(at, at + size).buffer });
  const archive = new PMTiles({ getKey: () => path, getBytes });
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
 * @param {string} name
 * @param {Feature[]} features
 * @param {PbfWriter} pbf
 */
function writeLayer(name, features, pbf) {
  pbf.writeVarintField(15, 2);
  pbf.writeStringField(1, name);
  let rows = 0;
  for (const { id, type, properties, geometry } of features) {
    const tags = [];
    for (const [key, value] of Object.entries(properties)) {
      pbf.writeStringField(3, key);
      pbf.writeMessage(4, () => {
        if (typeof value === "string") pbf.writeStringField(1, value);
        else if (typeof value === "boolean") pbf.writeBooleanField(7, value);
        else pbf.writeDoubleField(3, value);
      });
      tags.push(rows, rows);
      rows += 1;
    }
    pbf.writeMessage(2, () => {
      if (id !== undefined) pbf.writeVarintField(1, id);
      pbf.writePackedVarint(2, tags);
      pbf.writeVarintField(3, type);
      pbf.writeBytesField(4, geometry);
    });
  }
}

/**
 * Writes a z/x/y folder inside the scratch folder.
 * @param {string} stem
 * @param {Tile[]} tiles
 * @returns {string} The stem.
 */
export function writeTiles(stem, tiles) {
  for (const { address, features } of tiles) {
    const pbf = new PbfWriter();
    for (const name of new Set(features.map((feature) => feature.layer))) {
      pbf.writeMessage(3, () => writeLayer(name, features.filter((feature) => feature.layer === name), pbf));
    }
    const path = join(scratch, stem, `${address.join("/")}.mvt`);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, pbf.finish());
  }
  return stem;
}
