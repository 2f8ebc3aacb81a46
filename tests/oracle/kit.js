// Runs the binary that TILEGATE names, and writes tiles for it.

import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

import { PbfWriter } from "pbf";

/** @typedef {[number, number][]} Ring */

const binary = process.env.TILEGATE ?? fileURLToPath(new URL("../../target/debug/tilegate", import.meta.url));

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
 * Writes a PMTiles archive of one tile with one layer of polygons, each with one attribute.
 * @param {string} stem
 * @param {Ring[][]} features
 * @param {{name?: string, value?: string}} text
 * @returns {string} Its path.
 */
export function archive(stem, features, { name = "land", value = "park" } = {}) {
  const pbf = new PbfWriter();
  pbf.writeMessage(3, () => {
    pbf.writeVarintField(15, 2);
    pbf.writeStringField(1, name);
    pbf.writeStringField(3, "kind");
    pbf.writeMessage(4, () => pbf.writeStringField(1, value));
    pbf.writeVarintField(5, 4096);
    features.forEach((rings, id) =>
      pbf.writeMessage(2, () => {
        pbf.writeVarintField(1, id);
        pbf.writePackedVarint(2, [0, 0]);
        pbf.writeVarintField(3, 3);
        pbf.writePackedVarint(4, commands(rings));
      }),
    );
  });
  mkdirSync(join(scratch, stem, "3/4"), { recursive: true });
  writeFileSync(join(scratch, stem, "3/4/2.mvt"), pbf.finish());
  tilegate("mutate", stem, "-o", `${stem}.pmtiles`, "--op", "regzip");
  return join(scratch, `${stem}.pmtiles`);
}

/** @type {(x: number, y: number, side: number) => Ring} */
export const square = (x, y, side) => [[x, y], [x + side, y], [x + side, y + side], [x, y + side]];
