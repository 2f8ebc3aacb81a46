#!/usr/bin/env bash
# Rebuilds world.pmtiles from Natural Earth (public domain). Needs npm, and GDAL 3.8 or later for ogr2ogr.
set -euo pipefail
out="$(cd "$(dirname "$0")" && pwd)/world.pmtiles"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
npm install --silent --no-fund --no-audit world-atlas@2.0.2 topojson-client@3.1.0 d3-geo@3.1.1 d3-geo-projection@4.0.0

# The atlas is drawn on a sphere; the projection cuts its shapes at the antimeridian.
node --input-type=module <<'JS'
import { readFileSync, writeFileSync } from "node:fs";
import { geoEquirectangular } from "d3-geo";
import { geoProject } from "d3-geo-projection";
import { feature, mesh } from "topojson-client";

const atlas = JSON.parse(readFileSync("node_modules/world-atlas/countries-50m.json"));
const degrees = geoEquirectangular().scale(180 / Math.PI).translate([0, 0]).precision(0);
const flat = (shape) => JSON.stringify(geoProject(shape, degrees), (key, value) =>
  key === "id" ? undefined : Array.isArray(value) && typeof value[0] === "number" ? [value[0], -value[1]] : value);
const countries = feature(atlas, atlas.objects.countries);
countries.features = countries.features.filter((country) => country.properties.name !== "Antarctica");
writeFileSync("countries.json", flat(countries));
writeFileSync("boundaries.json", flat(mesh(atlas, atlas.objects.countries, (a, b) => a !== b)));
JS

for layer in countries boundaries; do
  ogr2ogr -append -makevalid -clipsrc -180 -85 180 85 -nlt GEOMETRY -nln "$layer" world.gpkg "$layer.json"
done
rm -f "$out"
ogr2ogr -f PMTiles -dsco NAME=world -dsco MINZOOM=0 -dsco MAXZOOM=5 "$out" world.gpkg
