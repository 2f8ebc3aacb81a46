// Evaluates a style layer with the code of MapLibre's renderer, and puts the result in the form that `inspect` has.

import * as spec from "@maplibre/maplibre-gl-style-spec";

import { tilegate } from "./kit.js";

/** @typedef {import("./rewrite.js").Feature} Feature */
/** @typedef {import("@maplibre/maplibre-gl-style-spec").LayerSpecification} Layer */
/** @typedef {{style_layer: string, z: number, paint: object, layout: object}} Look */

export const DEEPEST_MAP_ZOOM = 22;
export const GROUPS = ["paint", "layout"];
const CONTENTS = ["text-field", "icon-image"];
const POINT = 1;

/** @type {(layers: object[]) => object} */
export const styleOf = (layers) => ({ version: 8, sources: { tiles: { type: "vector", url: "tiles.json" } }, layers });

/** @type {(members: object) => Layer} */
export const layerWith = (members) => ({ id: "it", type: "line", source: "tiles", "source-layer": "land", ...members });

/** @type {(...args: string[]) => any} */
export const inspect = (...args) =>
  JSON.parse(tilegate("inspect", ...args, "--map-style", "style.json", "--format", "json"));

/**
 * @param {unknown} value As MapLibre evaluates it.
 * @returns {unknown} As `inspect` writes it.
 */
function plain(value) {
  if (value instanceof spec.Padding) return value.values;
  if (value instanceof spec.Color || value instanceof spec.Formatted) return value.toString();
  return value instanceof spec.ResolvedImage ? value.name : (value ?? null);
}

/**
 * @param {Layer} layer
 * @param {string} group
 * @param {string} name
 * @returns {(zoom: number, feature: Feature) => unknown}
 */
function property(layer, group, name) {
  const written = layer[group][name];
  const expression = spec.normalizePropertyExpression(written, name, spec.latest[`${group}_${layer.type}`][name]);
  // The renderer fills in tokens, wherever the value does not come from an expression or a feature.
  const hasTokens = CONTENTS.includes(name) && !spec.isExpression(written) && !written.property;
  return (zoom, feature) => {
    const value = plain(expression.evaluate({ zoom }, feature, {}, undefined, []));
    return hasTokens ? value.replace(/{([^{}]+)}/g, (_, key) => feature.properties[key] ?? "") : value;
  };
}

/** For each type of layer, the sets of properties that leave a mark if all of one set are there or above zero. */
const INKS = {
  fill: [["fill-opacity", "fill-color"], ["fill-opacity", "fill-pattern"], ["fill-opacity", "fill-outline-color"]],
  "fill-extrusion": [["fill-extrusion-opacity"]],
  line: [["line-opacity", "line-width", "line-color"], ["line-opacity", "line-width", "line-pattern"]],
  circle: [
    ["circle-radius", "circle-opacity", "circle-color"],
    ["circle-stroke-width", "circle-stroke-opacity", "circle-stroke-color"],
  ],
  symbol: [["text-field", "text-opacity", "text-size", "text-color"], ["icon-image", "icon-opacity", "icon-size"]],
};
/** The points inside a zoom at which the ink is tried. */
const FRACTIONS = [0, 0.25, 0.5, 0.75, 0.999];

/**
 * @param {Layer} layer
 * @returns {(zoom: number, feature: Feature) => boolean} Whether a feature that the filter selects can be seen.
 */
function visibility(layer) {
  const isThere = (value) => (typeof value === "string" ? !/^\s*$|^rgba\(.*,0\)$/.test(value) : value > 0);
  const needs = (name) => {
    const group = GROUPS.find((each) => name in spec.latest[`${each}_${layer.type}`]);
    const { default: fallback } = spec.latest[`${group}_${layer.type}`][name];
    if (layer[group]?.[name] === undefined) return () => isThere(fallback);
    const value = property(layer, group, name);
    const isContent = CONTENTS.includes(name);
    return (zoom, feature) => isThere(value(isContent ? Math.floor(zoom) : zoom, feature));
  };
  const inks = (INKS[layer.type] ?? []).map((names) => names.map(needs));
  const placement = layer.layout?.["symbol-placement"] ? property(layer, "layout", "symbol-placement") : () => "point";
  const takesPoints = (zoom) => ["circle", "symbol"].includes(layer.type) && placement(zoom) === "point";
  return (zoom, feature) => {
    const inside = (at) => Math.min(Math.max(at, layer.minzoom ?? 0), (layer.maxzoom ?? Infinity) - 0.001);
    const hasInk = (at) => inks.some((ink) => ink.every((isMet) => isMet(inside(at), feature)));
    return (takesPoints(zoom) || feature.type !== POINT) && FRACTIONS.some((fraction) => hasInk(zoom + fraction));
  };
}

/**
 * @param {Layer} layer
 * @returns {{draws: (zoom: number, feature: Feature) => boolean, look: (zoom: number, feature: Feature) => Look}}
 */
export function painter(layer) {
  const { filter } = spec.featureFilter(layer.filter, layer.id);
  const names = (group) => Object.keys(layer[group] ?? {}).filter((name) => !name.endsWith("-transition"));
  const [paint, layout] = GROUPS.map((group) => names(group).map((name) => [name, property(layer, group, name)]));
  const shows = visibility(layer);
  const isActive = (zoom) => zoom + 1 > (layer.minzoom ?? 0) && zoom < (layer.maxzoom ?? Infinity);
  return {
    draws: (zoom, feature) => isActive(zoom) && filter({ zoom }, feature) && shows(zoom, feature),
    look(z, feature) {
      const values = (group) => Object.fromEntries(group.map(([name, value]) => [name, value(z, feature)]));
      return { style_layer: layer.id, z, paint: values(paint), layout: values(layout) };
    },
  };
}

/** @type {(look: Look) => string} Without the last digits of numbers, and with one spelling of no text or icon. */
export const spelled = ({ style_layer: id, z, paint, layout }) =>
  JSON.stringify([id, z, Object.entries({ ...paint, ...layout }).sort()], (_, value) =>
    typeof value === "number" ? Number(value.toPrecision(9)) : (value ?? ""),
  );
