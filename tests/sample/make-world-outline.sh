#!/usr/bin/env bash
# Rebuilds the outline of the countries behind the HTML page's maps, from Natural Earth (public domain). Needs npm.
set -euo pipefail
out="$(cd "$(dirname "$0")/../.." && pwd)/src/ui/report/page/world.svg"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
npm install --silent --no-fund --no-audit world-atlas@2.0.2 topojson-client@3.1.0 d3-geo@3.1.1

node --input-type=module >"$out" <<'JS'
import { readFileSync } from "node:fs";
import { geoMercator, geoPath } from "d3-geo";
import { feature } from "topojson-client";

const SIDE = 2048;
const atlas = JSON.parse(readFileSync("node_modules/world-atlas/countries-110m.json"));
const mercator = geoMercator().scale(SIDE / 2 / Math.PI).translate([SIDE / 2, SIDE / 2]).precision(0);

// Whole steps from vertex to vertex keep the file small.
let data = "";
let cursor = [0, 0];
const pen = {
  moveTo(x, y) {
    cursor = [Math.round(x), Math.round(y)];
    data += `M${cursor.join(" ")}l`;
  },
  lineTo(x, y) {
    const step = [Math.round(x) - cursor[0], Math.round(y) - cursor[1]];
    cursor = [Math.round(x), Math.round(y)];
    data += ` ${step.join(" ")}`;
  },
  closePath() {
    data += "z\n";
  },
};
geoPath(mercator, pen)(feature(atlas, atlas.objects.countries));
console.log(`<!-- Natural Earth, public domain, in Web Mercator, ${SIDE} units wide. -->`);
console.log(`<svg xmlns="http://www.w3.org/2000/svg" class="definitions"><defs>`);
console.log(`<path id="world" vector-effect="non-scaling-stroke" d="\n${data.replaceAll(" -", "-")}"/>\n</defs></svg>`);
JS
