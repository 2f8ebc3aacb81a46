// The old and the new map, which always show the same place: side by side, or one over the other with a swipe.

import { cameraFor, TILE_PIXELS } from "./camera.js";
import { loadPmtiles } from "./pmtiles.js";
import { RESTARTED, urlOf } from "./server.js";
import { deepestZoom, MAX_ZOOM, SHADING, styleOf } from "./style.js";
import { currentFilter, element, notify, recall, remember } from "./support.js";

/** @typedef {import("./style.js").Side} Side */
/** @typedef {import("./style.js").Scene} Scene */
/** @typedef {import("./details.js").Feature} Feature */
/** @typedef {{url: string, integrity: string}} Link */
/** @typedef {{tile: string, x: number, y: number, radius: number}} Place Lengths are fractions of the tile's side. */

/** @type {Side[]} */
const SIDES = ["old", "new"];
const WORLD = [-180, -85, 180, 85];
const CLICK_RADIUS_PIXELS = 8;
/** How many zooms past the archives' maximum zoom the map goes to show a small feature. */
const MAX_OVERZOOM = 3;
/** A side of the swipe that has less than this fraction of the width is too narrow to show a change. */
const NARROWEST_SIDE = 0.25;

/**
 * Loads MapLibre's files, and checks each against its hash. The browser cannot check the hash of a worker's script, so
 * every file is fetched and checked first, and then loaded from a blob.
 * @param {{version: string, script: Link, worker: Link, style_sheet: Link}} links
 * @returns {Promise<any>} The module.
 */
export async function loadMaplibre(links) {
  const checked = async ({ url, integrity }, type) => {
    const response = await fetch(url, { integrity, signal: AbortSignal.timeout(60_000) }).catch(() => {
      throw new Error(
        `MapLibre GL JS cannot be loaded: ${url} cannot be reached, or is not version ${links.version}. ` +
          `Run "npm install maplibre-gl@${links.version}", then pass --maplibre node_modules/maplibre-gl.`,
      );
    });
    return URL.createObjectURL(new Blob([await response.arrayBuffer()], { type }));
  };
  const [script, worker, styleSheet] = await Promise.all([
    checked(links.script, "text/javascript"),
    checked(links.worker, "text/javascript"),
    checked(links.style_sheet, "text/css"),
  ]);
  // A map measures its container when it is created, so its style sheet must be loaded by then.
  await new Promise((onload) => document.head.append(element("link", { rel: "stylesheet", href: styleSheet, onload })));
  const maplibre = await import(script);
  maplibre.setWorkerUrl(worker);
  maplibre.addProtocol("pmtiles", loadPmtiles);
  return maplibre;
}

/** @returns {object | undefined} The camera in the URL, as `zoom/latitude/longitude`, if there is one. */
function recallCamera() {
  const [zoom, lat, lng] = recall("map").split("/").map(parseFloat);
  const isValid = Number.isFinite(zoom + lng) && Math.abs(lat) <= 90;
  return isValid ? { zoom: Math.min(Math.max(zoom, 0), MAX_ZOOM), center: [lng, lat] } : undefined;
}

/** @type {(map: any) => {center: object, zoom: number}} */
const cameraOf = (map) => ({ center: map.getCenter(), zoom: map.getZoom() });

/**
 * @param {?string} html An archive's attribution.
 * @returns {string} The attribution's text without any markup, escaped as HTML.
 */
function inert(html) {
  const text = new DOMParser().parseFromString(html ?? "", "text/html").body.textContent;
  return element("span", {}, text).innerHTML;
}

/** @param {{error: Error & {url?: string, status?: number, body?: Blob}}} event */
async function reportMapError({ error }) {
  if (!error.url) return notify(error.message);
  if (!error.url.startsWith(`${location.origin}/`)) {
    const host = URL.canParse(error.url) ? new URL(error.url).host : "";
    return notify(`Part of the style is not drawn: it cannot be fetched from ${host || error.url}.`);
  }
  // The banner already reports a server that has stopped or restarted.
  if (error.status !== 0 && error.status !== RESTARTED) notify((await error.body?.text?.()) || error.message);
}

/**
 * Lets the user drag the divider between the two maps, or move it with the arrow keys.
 * @param {HTMLElement} container
 */
function driveSwipe(container) {
  const divider = container.querySelector("#divider");
  const moveTo = (percent) => {
    divider.ariaValueNow = Math.min(Math.max(percent, 0), 100).toFixed(1);
    container.style.setProperty("--at", `${divider.ariaValueNow}%`);
  };
  const rememberDivider = () => remember({ swipe: divider.ariaValueNow });
  const recalled = parseFloat(recall("swipe"));
  moveTo(Number.isNaN(recalled) ? 50 : recalled);
  divider.addEventListener("lostpointercapture", rememberDivider);
  divider.addEventListener("pointerdown", (event) => divider.setPointerCapture(event.pointerId));
  divider.addEventListener("pointermove", (event) => {
    const { left, width } = container.getBoundingClientRect();
    if (divider.hasPointerCapture(event.pointerId)) moveTo(((event.clientX - left) / width) * 100);
  });
  divider.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -5, ArrowRight: 5, Home: -100, End: 100 }[event.key];
    if (!step) return;
    moveTo(Number(divider.ariaValueNow) + step);
    rememberDivider();
  });
}

/**
 * @param {Feature} feature
 * @param {Side} side
 * @returns {object[]} The feature's GeoJSON for one map. A side that lacks the feature gets the other side's geometry,
 *   marked as a ghost.
 */
function highlightOf({ geometry }, side) {
  const from = [side, ...SIDES].find((candidate) => geometry[candidate]);
  const properties = { side: from, isGhost: from !== side };
  const geometries = [
    { type: "MultiPoint", coordinates: geometry[from].points },
    { type: "MultiLineString", coordinates: geometry[from].lines },
  ];
  const drawn = geometries.filter(({ coordinates }) => coordinates.length > 0);
  return drawn.map((each) => ({ type: "Feature", geometry: each, properties }));
}

/**
 * @param {Side} side
 * @returns {import("./camera.js").Frame} The visible part of that map. In swipe mode, this is the map's own side of the
 *   divider, or the other side if its own is too narrow.
 */
function frameOf(side) {
  const { clientWidth: width, clientHeight: height } = document.getElementById(side);
  if (!document.querySelector("#maps").matches(".swipe")) return { width, height, shift: 0 };
  const oldWidth = (width * Number(document.querySelector("#divider").ariaValueNow)) / 100;
  const frames = {
    old: { width: oldWidth, height, shift: (oldWidth - width) / 2 },
    new: { width: width - oldWidth, height, shift: oldWidth / 2 },
  };
  if (frames[side].width >= width * NARROWEST_SIDE) return frames[side];
  return side === "old" ? frames.new : frames.old;
}

export class Maps {
  /**
   * @param {any} maplibre
   * @param {Scene} scene
   * @param {(place: Place) => void} onPick Called for a click on a map, or for Enter, which picks the centre of the
   *   visible part of the map.
   */
  constructor(maplibre, scene, onPick) {
    this.maplibre = maplibre;
    this.scene = scene;
    /** @type {Feature[]} */
    this.highlighted = [];
    /** The number of differing tiles that the shading was last fetched for. */
    this.shadedTiles = 0;
    /** Whether one map is being moved to match the other. This keeps the two from following each other in a loop. */
    this.isFollowing = false;
    this.old = this.create("old", onPick);
    this.new = this.create("new", onPick);
    /** Resolves when both styles are loaded. Before that, a change of style would make MapLibre start loading again. */
    this.stylesLoaded = Promise.all(SIDES.map((side) => this[side].once("style.load")));
    this.new.addControl(new maplibre.NavigationControl({ showCompass: false }), "bottom-right");
    this.old.addControl(new maplibre.ScaleControl());
    SIDES.forEach((side) => this[side].on("moveend", () => this.isFollowing || this.rememberCamera()));
    this.follow(this.new, this.old);
    this.rememberCamera();
    driveSwipe(document.querySelector("#maps"));
  }

  /**
   * @param {Side} side
   * @param {(place: Place) => void} onPick
   */
  create(side, onPick) {
    const { tilesets } = this.scene;
    const map = new this.maplibre.Map({
      container: side,
      style: this.styleOf(side),
      maxZoom: MAX_ZOOM,
      maxPitch: 0,
      dragRotate: false,
      attributionControl: { compact: true, customAttribution: inert(tilesets[side].attribution) },
      // When the style changes, MapLibre resets a camera that has never moved, which would stop a flight. The opening
      // view may be MapLibre's default view, so the map starts at another zoom to make sure that the camera moves.
      zoom: MAX_ZOOM,
    });
    map.jumpTo(recallCamera() ?? this.openingCamera(map));
    map.touchZoomRotate.disableRotation();
    map.keyboard.disableRotation();
    map.on("error", reportMapError);
    map.on("move", () => this.follow(map, side === "old" ? this.new : this.old));
    map.on("click", (event) => onPick(this.placeOf(event.lngLat)));
    map.getCanvas().ariaLabel = `The ${side} map. Arrow keys pan, plus and minus zoom, Enter picks the centre.`;
    map.getCanvas().addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      const { x, y } = map.project(map.getCenter());
      onPick(this.placeOf(map.unproject([x + frameOf(side).shift, y])));
    });
    return map;
  }

  /**
   * @param {any} map
   * @returns {object} A camera that shows the archives' bounds, at a zoom that has tiles.
   */
  openingCamera(map) {
    const { tilesets } = this.scene;
    const minZoom = Math.min(tilesets.old.min_zoom, tilesets.new.min_zoom);
    // MapLibre returns no camera if the map has no room at all.
    const camera = map.cameraForBounds(tilesets.new.bounds ?? tilesets.old.bounds ?? WORLD);
    return { center: camera?.center ?? [0, 0], zoom: Math.max(camera?.zoom ?? 0, minZoom) };
  }

  /**
   * Moves the follower to the leader's camera position.
   * @param {any} leader
   * @param {any} [follower] This is undefined while the first map is being created.
   */
  follow(leader, follower) {
    if (this.isFollowing) return;
    this.isFollowing = true;
    // A resized map also fires a move event. A needless jump would then stop the other map's flight.
    if (follower && JSON.stringify(cameraOf(follower)) !== JSON.stringify(cameraOf(leader))) {
      follower.jumpTo(cameraOf(leader));
    }
    this.isFollowing = false;
    const text = `zoom ${leader.getZoom().toFixed(1)}, tiles of z${this.tileZoom(leader)}`;
    document.querySelector("#zoom").textContent = text;
  }

  /** @param {any} map */
  tileZoom(map) {
    return Math.min(Math.max(Math.floor(map.getZoom()), 0), deepestZoom(this.scene));
  }

  rememberCamera() {
    const { lat, lng } = this.new.getCenter();
    // The zoom is rounded down, because rounding it up to an integer would show different tiles.
    const zoom = Math.floor(this.new.getZoom() * 100) / 100;
    remember({ map: [zoom, lat.toFixed(7), lng.toFixed(7)].join("/") });
  }

  /**
   * @param {any} lngLat
   * @returns {Place}
   */
  placeOf(lngLat) {
    const z = this.tileZoom(this.new);
    const { x, y } = this.maplibre.MercatorCoordinate.fromLngLat(lngLat.wrap());
    const indexOf = (share) => Math.min(Math.max(Math.floor(share * 2 ** z), 0), 2 ** z - 1);
    return {
      tile: `${z}/${indexOf(x)}/${indexOf(y)}`,
      x: x * 2 ** z - indexOf(x),
      y: y * 2 ** z - indexOf(y),
      radius: CLICK_RADIUS_PIXELS / (TILE_PIXELS * 2 ** (this.new.getZoom() - z)),
    };
  }

  /** @param {Side} side */
  styleOf(side) {
    const features = this.highlighted.flatMap((feature) => highlightOf(feature, side));
    const shadingUrl = `${urlOf("/shading", { ...currentFilter(), revision: this.shadedTiles })}&tile={z}/{x}/{y}`;
    return styleOf(this.scene, side, shadingUrl, { type: "FeatureCollection", features });
  }

  /**
   * Applies changes to the scene and updates both maps. MapLibre redraws only what has changed.
   * @param {Partial<Scene>} changes
   */
  async update(changes = {}) {
    Object.assign(this.scene, changes);
    await this.stylesLoaded;
    SIDES.forEach((side) => this[side].setStyle(this.styleOf(side)));
  }

  /** Requests the tiles again. MapLibre does not retry a failed tile by itself. */
  async reloadTiles() {
    await this.stylesLoaded;
    SIDES.forEach((side) => [this.scene.source, SHADING].forEach((source) => this[side].refreshTiles(source)));
  }

  /** @param {number} tiles How many differing tiles have been found so far. */
  updateShading(tiles) {
    this.shadedTiles = tiles;
    this.update();
  }

  /** @param {Feature[]} features */
  highlight(features) {
    this.highlighted = features;
    this.update();
  }

  /**
   * Flies to a change, at a map zoom that draws the tiles of zoom `z`.
   * @param {{sight: import("./camera.js").Sight, features: Feature[]}} change
   * @param {number} z
   */
  flyTo({ sight, features }, z) {
    // The limits stay inside the zoom `z`, because the map draws other tiles at the next integer zoom.
    const zooms = { min: z + 0.01, max: z + (z >= deepestZoom(this.scene) ? MAX_OVERZOOM : 0.9) };
    const side = features.every(({ geometry }) => !geometry.new) ? "old" : "new";
    this.new.flyTo({ ...cameraFor(this.maplibre, sight, frameOf(side), zooms), duration: 700 });
  }
}
