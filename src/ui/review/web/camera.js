// Computes the camera position that shows a place in a part of the map, however small that part is.

/** @typedef {[number, number]} LngLat */
/** @typedef {{bounds: LngLat[], spot: LngLat}} Sight The box around what is to be shown, and one point on it. */
/**
 * @typedef {object} Frame The part of a map in which to show something, in pixels. It has the map's full height.
 * @property {number} width
 * @property {number} height
 * @property {number} shift How far the frame's centre lies to the right of the map's centre.
 */

export const TILE_PIXELS = 512;
/** The margin around what is shown. In a small frame, the margin is `MARGIN_SHARE` of the frame instead. */
const MARGIN_PIXELS = 40;
const MARGIN_SHARE = 0.2;

/**
 * @param {number} pixels The width or the height of a frame.
 * @returns {number} The number of pixels between the margins.
 */
function withinMargins(pixels) {
  return Math.max(pixels - 2 * Math.min(MARGIN_PIXELS, pixels * MARGIN_SHARE), 1);
}

/**
 * Fits the sight's bounds into the frame. If they do not fit at the minimum zoom, the frame shows the sight's spot, and
 * as much of the bounds as it can.
 * @param {any} maplibre
 * @param {Sight} sight
 * @param {Frame} frame
 * @param {{min: number, max: number}} zooms
 * @returns {{center: object, zoom: number}}
 */
export function cameraFor({ MercatorCoordinate }, sight, frame, zooms) {
  const [southWest, northEast, spot] = [...sight.bounds, sight.spot].map((at) => MercatorCoordinate.fromLngLat(at));
  const width = withinMargins(frame.width);
  const height = withinMargins(frame.height);
  const fittingScale = Math.min(width / (northEast.x - southWest.x), height / (southWest.y - northEast.y));
  // MapLibre zooms out no further than where the world fills the map's height.
  const minZoom = Math.max(zooms.min, Math.log2(frame.height / TILE_PIXELS));
  const zoom = Math.max(Math.min(Math.log2(fittingScale / TILE_PIXELS), zooms.max), minZoom);
  const scale = TILE_PIXELS * 2 ** zoom;
  const x = nearestWithin((southWest.x + northEast.x) / 2, spot.x, width / scale / 2) - frame.shift / scale;
  const y = nearestWithin((southWest.y + northEast.y) / 2, spot.y, height / scale / 2);
  return { center: new MercatorCoordinate(x, y).toLngLat(), zoom };
}

/**
 * @param {number} wanted
 * @param {number} anchor
 * @param {number} reach
 * @returns {number} The value nearest to `wanted` that is within `reach` of `anchor`.
 */
function nearestWithin(wanted, anchor, reach) {
  return Math.min(Math.max(wanted, anchor - reach), anchor + reach);
}
