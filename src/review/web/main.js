// Starts the page, and connects the list, the maps and the details. The list works even if the maps cannot.

import { hideDetails, showDetails } from "./details.js";
import { ChangeList } from "./list.js";
import { loadMaplibre, Maps } from "./maps.js";
import { reachableAssets } from "./style.js";
import { ask, notify, recall, remember } from "./support.js";

addEventListener("unhandledrejection", (event) => notify(event.reason.message));
// Only the reader changes the fragment in this way, by pasting a shared URL or going back.
addEventListener("hashchange", () => location.reload());

const toolbar = document.querySelector("#toolbar").elements;
const list = new ChangeList(showChange, (tiles) => maps?.updateShading(tiles));

/** @type {Maps | undefined} Exported, so that a test or a console can look at the maps. */
export let maps;
/** Counts the requests for details, so that a slow answer cannot replace a later one. */
let requests = 0;

/** @param {import("./details.js").Feature} feature */
function highlightOne(feature) {
  maps?.highlight([feature]);
}

/**
 * @param {string} change `z/x/y/index`.
 * @param {boolean} shouldFly
 */
async function showChange(change, shouldFly = true) {
  const [z, x, y, index] = change.split("/");
  const request = ++requests;
  const difference = await ask("/difference", { tile: `${z}/${x}/${y}`, index });
  if (request !== requests) return;
  remember({ change });
  showDetails(`${z}/${x}/${y}: ${difference.change}`, difference.features, highlightOne);
  maps?.highlight(difference.features);
  if (shouldFly) maps?.flyTo(difference.bounds, Number(z));
}

/** @param {import("./maps.js").Place} place */
async function showFeaturesAt(place) {
  const request = ++requests;
  const features = await ask("/features", place);
  if (request !== requests) return;
  remember({ change: "" });
  showDetails(`${features.length ? "Features" : "No feature"} here, in tile ${place.tile}`, features, highlightOne);
  maps.highlight(features.slice(0, 1));
}

function closeDetails() {
  remember({ change: "" });
  hideDetails();
  maps?.highlight([]);
}

function connectToolbar() {
  const defaultMode = matchMedia("(max-width: 760px)").matches ? "swipe" : "linked";
  toolbar.mode.value = ["linked", "swipe"].includes(recall("mode")) ? recall("mode") : defaultMode;
  toolbar.shading.checked = recall("shading") !== "off";
  document.querySelector("#maps").className = toolbar.mode.value;
  document.querySelector("#toolbar").addEventListener("change", () => {
    remember({ mode: toolbar.mode.value, shading: toolbar.shading.checked ? "" : "off" });
    document.querySelector("#maps").className = toolbar.mode.value;
    maps?.update({ isShaded: toolbar.shading.checked });
  });
  toolbar.next.addEventListener("click", () => list.step(1));
  toolbar.previous.addEventListener("click", () => list.step(-1));
  document.querySelector("#close").addEventListener("click", closeDetails);
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select")) return;
    if (event.key === "n") list.step(1);
    if (event.key === "p") list.step(-1);
    if (event.key === "Escape") closeDetails();
  });
}

/** Draws the layers that tiles have shown since the style was generated. */
async function updateGeneratedStyle() {
  const style = await ask("/style");
  if (style.layers.length !== maps.scene.style.layers.length) maps.update({ style });
}

/**
 * Names each map after its archive, less the folders that the two have in common.
 * @param {string} oldPath
 * @param {string} newPath
 */
function showNames(oldPath, newPath) {
  const oldParts = oldPath.split("/");
  const newParts = newPath.split("/");
  const firstDifferent = oldParts.findIndex((part, index) => part !== newParts[index]);
  document.querySelector(".old .name").textContent = `old: ${oldParts.slice(firstDifferent).join("/")}`;
  document.querySelector(".new .name").textContent = `new: ${newParts.slice(firstDifferent).join("/")}`;
  document.title = `tilegate review: ${newParts.at(-1)}`;
}

async function startMaps() {
  const [setup, style] = await Promise.all([ask("/setup"), ask("/style")]);
  const { tilesets, source } = setup;
  showNames(tilesets.old.name, tilesets.new.name);
  const maplibre = await loadMaplibre(setup.maplibre);
  const hadCamera = Boolean(recall("map"));
  const scene = { style, source, tilesets, assets: {}, isShaded: toolbar.shading.checked };
  maps = new Maps(maplibre, scene, showFeaturesAt);
  if (setup.is_style_generated) {
    maps.old.on("idle", updateGeneratedStyle);
    maps.new.on("idle", updateGeneratedStyle);
  }
  if (recall("change")) showChange(recall("change"), !hadCamera);
  maps.update({ assets: await reachableAssets(style) });
}

connectToolbar();
list.follow();
startMaps();
