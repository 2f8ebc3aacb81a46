// Runs the binary that TILEGATE names, and writes tiles for it.

import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

import { PbfWriter } from "pbf";

/** @typedef {[number, number][]} Ring */
/** @typedef {{id?: number, rings: Ring[], attributes?: Record<string, string | number>}} Polygon */

export const binary =
  process.env.TILEGATE ?? fileURLToPath(new URL("../../target/debug/tilegate", import.meta.url));

export const scratch = mkdtempSync(join(tmpdir(), "tilegate-oracle-"));
after(() => rmSync(scratch, { recursive: true }));

/**
 * @param {string[]} args
 * @returns {string} Its standard output, if it reached a verdict.
 */
export function tilegate(...args) {
  const run = spawnSync(binary, ["--no-cache", ...args], { cwd: scratch, encoding: "utf8", maxBuffer: 1 << 28 });
  if (run.status !== 0 && run.status !== 1) throw new Error(`tilegate ${args.join(" ")}: ${run.error ?? run.stderr}`);
  return run.stdout;
}

/**
 * @param {Ring[]} rings
 * @returns {number[]}
 */
function commands(rings) {
  let cursor = [0, 0];
  const step = (point) => {
    const steps = point.map((at, axis) => at - cursor[axis]);
    cursor = point;
    return steps.map((size) => (size << 1) ^ (size >> 31));
  };
  return rings.flatMap(([first, ...rest]) => [9, ...step(first), (rest.length << 3) | 2, ...rest.flatMap(step), 15]);
}

/**
 * @param {PbfWriter} pbf
 * @param {string} name
 * @param {Polygon[]} features
 */
function writeLayer(pbf, name, features) {
  pbf.writeVarintField(15, 2);
  pbf.writeStringField(1, name);
  pbf.writeVarintField(5, 4096);
  let rows = 0;
  for (const { id, rings, attributes = {} } of features) {
    const tags = [];
    for (const [key, value] of Object.entries(attributes)) {
      pbf.writeStringField(3, key);
      const isText = typeof value === "string";
      pbf.writeMessage(4, () => (isText ? pbf.writeStringField(1, value) : pbf.writeVarintField(4, value)));
      tags.push(rows, rows++);
    }
    pbf.writeMessage(2, () => {
      if (id !== undefined) pbf.writeVarintField(1, id);
      pbf.writePackedVarint(2, tags);
      pbf.writeVarintField(3, 3);
      pbf.writePackedVarint(4, commands(rings));
    });
  }
}

/**
 * Writes a z/x/y folder with no metadata.
 * @param {string} stem
 * @param {Record<string, Record<string, Polygon[]>>} tiles By address, then by layer.
 * @returns {string} Its path.
 */
export function folder(stem, tiles) {
  for (const [address, layers] of Object.entries(tiles)) {
    const pbf = new PbfWriter();
    Object.entries(layers).forEach(([name, features]) => pbf.writeMessage(3, () => writeLayer(pbf, name, features)));
    const path = join(scratch, stem, `${address}.mvt`);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, pbf.finish());
  }
  return join(scratch, stem);
}

/**
 * Writes a PMTiles archive of one tile with one layer of polygons, each with one attribute.
 * @param {string} stem
 * @param {Ring[][]} features
 * @param {{name?: string, value?: string}} text
 * @returns {string} Its path.
 */
export function archive(stem, features, { name = "land", value = "park" } = {}) {
  const polygons = features.map((rings, id) => ({ id, rings, attributes: { kind: value } }));
  tilegate("mutate", folder(stem, { "3/4/2": { [name]: polygons } }), "-o", `${stem}.pmtiles`, "--op", "regzip");
  return join(scratch, `${stem}.pmtiles`);
}

/** @type {(x: number, y: number, side: number) => Ring} */
export const square = (x, y, side) => [[x, y], [x + side, y], [x + side, y + side], [x, y + side]];
