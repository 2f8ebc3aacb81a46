// Holds `tilegate rings` and the polygon rules of `tilegate verify` to the oracle.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import portedEarcut from "earcut-ported";

import { archive, data, needsData, square, tilegate } from "./kit.js";
import { read } from "./oracle.js";

/**
 * @param {string} path
 * @param {typeof portedEarcut} [triangulate] By default, the earcut that MapLibre uses today.
 */
async function agree(path, triangulate) {
  const { dump, counts } = await read(path, triangulate);
  assert.ok(dump.length > 0 && tilegate("rings", path) === dump, `the ring dumps of ${path} differ`);
  const report = JSON.parse(tilegate("verify", path, "--format", "json"));
  const { tessellation, "misattached-hole": holes } = report.counts;
  assert.deepEqual({ polygons: report.polygons, tessellation, "misattached-hole": holes }, counts, path);
  return counts;
}

const hole = (x, y, side) => square(x, y, side).reverse();
const flat = [[0, 0], [5, 5], [9, 9]];

/** A polygon whose holes have areas by `side`, and four or five vertices, so that the dump shows which are kept. */
function holed(rings, side) {
  const holes = Array.from({ length: rings - 1 }, (_, n) => {
    const x = 10 + (n % 25) * 150;
    const y = 10 + Math.floor(n / 25) * 150;
    return n % 3 ? hole(x, y, side(n)) : [...hole(x, y, side(n)), [x, y + 1]];
  });
  return [square(0, 0, 4000), ...holes];
}

test("hard cases", async () => {
  const uneven = (n) => 2 + ((n * 37) % 101);
  const clamped = [499, 500, 501, 502].flatMap((rings) => [holed(rings, uneven), holed(rings, () => 9)]);
  const counts = await agree(
    archive("hard", [
      [hole(0, 0, 99), square(9, 9, 9), hole(200, 0, 9)],
      [flat],
      [flat, flat],
      [flat, hole(0, 0, 99), flat, square(9, 9, 9)],
      [square(0, 0, 99), hole(200, 0, 50)],
      [...holed(502, (n) => 2 + (n % 2)), square(4001, 0, 9)],
      ...clamped,
    ]),
  );
  assert.ok(counts.tessellation > 0 && counts["misattached-hole"] > 0);
});

// Versions of earcut fail on slightly different invalid rings, so these are held to the one that the crate ports.
test("random rings, most of them invalid", async () => {
  let seed = 1;
  const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const ring = (span) => Array.from({ length: 3 + below(6) }, () => [below(span), below(span)]);
  const feature = (span) => Array.from({ length: 1 + below(3) }, () => ring(span));
  const features = Array.from({ length: 3000 }, (_, n) => feature(n % 2 ? 6 : 4000));
  assert.ok((await agree(archive("random", features), portedEarcut)).tessellation > 100);
});

test("the sample", () => agree(fileURLToPath(new URL("../sample/world.pmtiles", import.meta.url))));

test("other producers' archives", needsData, async () => {
  // Not vector tiles; tiles that the viewer cannot decode either; and a layer that it drops.
  const unreadable = /^(mlt|png|version-4|unknown-command|zlib-as-gzip|duplicate-layer)\./;
  const paths = ["archives", "cases"].flatMap((folder) =>
    readdirSync(resolve(data, folder))
      .filter((name) => name.endsWith(".pmtiles") && !unreadable.test(name))
      .map((name) => resolve(data, folder, name)),
  );
  assert.ok(paths.length >= 18);
  for (const path of paths) await agree(path);
});
