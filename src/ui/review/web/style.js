// Turns the map's style into the style of one side, with the shading and the highlight on top.

import { urlOf } from "./server.js";
import { notify } from "./support.js";

/** @typedef {"old" | "new"} Side */
/** @typedef {{name: string, min_zoom: number, max_zoom: number, bounds: ?number[], attribution: ?string}} Tileset */

/** The maximum zoom that MapLibre can show. */
export const MAX_ZOOM = 24;
export const SHADING = "tilegate shading";
const HIGHLIGHT = "tilegate highlight";

const SHADES = { changed: "#9b4dca", added: "#0072b2", removed: "#d55e00" };
const ASSET_TIMEOUT_MS = 5000;

/**
 * @param {string} url
 * @returns {Promise<boolean>} Whether the URL is absolute, which MapLibre requires, and can be fetched in time.
 */
async function isReachable(url) {
  if (!URL.canParse(url)) return false;
  const response = await fetch(url, { signal: AbortSignal.timeout(ASSET_TIMEOUT_MS) }).catch(() => undefined);
  return Boolean(response?.ok);
}

/**
 * Checks which fonts and sprites can be loaded. A map would wait for them, so it is drawn without them until then.
 * @param {any} style
 * @returns {Promise<{glyphs?: string, sprite?: unknown}>} The style's settings for the assets that can be loaded.
 */
export async function reachableAssets({ glyphs, sprite, layers }) {
  const fonts = layers.map((layer) => layer.layout?.["text-font"]).find((list) => list?.every?.(isFontName));
  const glyphUrl = glyphs?.replace("{fontstack}", fonts ?? "Open Sans Regular").replace("{range}", "0-255");
  // A sprite's index is at its URL with `.json` added to the path, before any query.
  const spriteUrls = [sprite ?? []].flat().map((sheet) => String(sheet.url ?? sheet).replace(/\?|$/, ".json$&"));
  const [hasFonts, ...hasSprites] = await Promise.all([glyphUrl, ...spriteUrls].map(isReachable));
  const assets = {};
  if (hasFonts) assets.glyphs = glyphs;
  else if (glyphs) notify("The style's fonts cannot be loaded, so labels use the browser's font.");
  if (hasSprites.includes(false)) notify("The style's sprites cannot be loaded, so icons and patterns are left out.");
  else if (sprite) assets.sprite = sprite;
  return assets;
}

/** @type {(item: unknown) => boolean} A `text-font` list can also be an expression, which contains other things. */
const isFontName = (item) => typeof item === "string";

/**
 * @param {boolean} isVisible
 * @param {boolean} isFilled If this is false, the shading is only outlined, and does not tint the map.
 * @returns {object[]}
 */
function shadingLayers(isVisible, isFilled) {
  const layout = { visibility: isVisible ? "visible" : "none" };
  return Object.entries(SHADES).flatMap(([name, colour]) => {
    const common = { source: SHADING, "source-layer": name, layout };
    const fill = { "fill-color": colour, "fill-opacity": isFilled ? 0.12 : 0, "fill-antialias": false };
    const line = { "line-color": colour, "line-width": 1.5 };
    return [
      { ...common, id: `${SHADING} ${name} fill`, type: "fill", filter: ["==", "$type", "Polygon"], paint: fill },
      { ...common, id: `${SHADING} ${name} line`, type: "line", filter: ["==", "$type", "LineString"], paint: line },
    ];
  });
}

/** The colour of a highlighted feature, by the `side` that its geometry is from. */
const SIDE_COLOUR = ["match", ["get", "side"], "old", SHADES.removed, SHADES.added];
const RING_RADIUS = 11;
const GHOST_RING_DOTS = 12;

/** @returns {object[]} The style layers that draw the chosen features on the side that has them. */
function highlightLayers() {
  const filter = ["==", "isGhost", false];
  const line = { source: HIGHLIGHT, type: "line", filter, layout: { "line-join": "round", "line-cap": "round" } };
  const circle = { source: HIGHLIGHT, type: "circle", filter: ["all", filter, ["==", "$type", "Point"]] };
  const ring = { "circle-radius": RING_RADIUS, "circle-color": "#f0e44288", "circle-stroke-width": 3 };
  return [
    { ...line, id: `${HIGHLIGHT} glow`, paint: { "line-color": "#f0e442", "line-width": 10, "line-opacity": 0.7 } },
    { ...line, id: `${HIGHLIGHT} line`, paint: { "line-color": SIDE_COLOUR, "line-width": 3 } },
    { ...circle, id: `${HIGHLIGHT} point`, paint: { ...ring, "circle-stroke-color": SIDE_COLOUR } },
  ];
}

/** @returns {object[]} The style layers that draw a dashed outline of a chosen feature on the side that lacks it. */
function ghostLayers() {
  const filter = ["==", "isGhost", true];
  const dashes = { "line-color": SIDE_COLOUR, "line-width": 1.5, "line-dasharray": [3, 3] };
  const layers = [{ id: `${HIGHLIGHT} ghost line`, source: HIGHLIGHT, type: "line", filter, paint: dashes }];
  // MapLibre cannot dash a circle, so each dot of a point's ring is a layer of its own.
  const circle = { source: HIGHLIGHT, type: "circle", filter: ["all", filter, ["==", "$type", "Point"]] };
  for (let dot = 0; dot < GHOST_RING_DOTS; dot++) {
    const angle = (2 * Math.PI * dot) / GHOST_RING_DOTS;
    const place = [RING_RADIUS * Math.cos(angle), RING_RADIUS * Math.sin(angle)];
    const paint = { "circle-radius": 1.4, "circle-color": SIDE_COLOUR, "circle-translate": place };
    layers.push({ ...circle, id: `${HIGHLIGHT} ghost dot ${dot}`, paint });
  }
  return layers;
}

/**
 * @typedef {object} Scene Everything that the two styles are made of.
 * @property {any} style The map's own style, or a generated one.
 * @property {string} source The id of the style's source that is replaced with each archive.
 * @property {{glyphs?: string, sprite?: unknown}} assets
 * @property {Record<Side, Tileset>} tilesets
 * @property {boolean} isShaded
 */

/**
 * @param {Scene} scene
 * @returns {number} The maximum zoom of either archive. The map also uses its tiles for all higher zooms.
 */
export function deepestZoom({ tilesets }) {
  return Math.min(Math.max(tilesets.old.max_zoom, tilesets.new.max_zoom), MAX_ZOOM);
}

/**
 * @param {Scene} scene
 * @param {Side} side
 * @param {string} shadingUrl
 * @param {{features: object[]}} highlight The highlighted features, as GeoJSON.
 * @returns {object}
 */
export function styleOf(scene, side, shadingUrl, highlight) {
  const style = structuredClone(scene.style);
  const tileset = scene.tilesets[side];
  const { promoteId, maxzoom = MAX_ZOOM } = style.sources[scene.source];
  style.sources[scene.source] = {
    type: "vector",
    tiles: [`${urlOf(`/${side}`)}&tile={z}/{x}/{y}`],
    minzoom: Math.min(tileset.min_zoom, maxzoom),
    maxzoom: Math.min(tileset.max_zoom, maxzoom),
    ...(promoteId && { promoteId }),
  };
  style.sources[SHADING] = { type: "vector", tiles: [shadingUrl], maxzoom: deepestZoom(scene) };
  style.sources[HIGHLIGHT] = { type: "geojson", data: highlight, maxzoom: MAX_ZOOM, tolerance: 0 };
  const shading = shadingLayers(scene.isShaded, highlight.features.length === 0);
  style.layers.push(...shading, ...ghostLayers(), ...highlightLayers());
  delete style.glyphs;
  delete style.sprite;
  return { ...style, ...scene.assets };
}
