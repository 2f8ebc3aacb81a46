// Starts the page, and connects the list, the maps and the details. The list works even if the maps cannot.

import { hideDetails, showDetails } from "./details.js";
import { ChangeList, parseChange } from "./list.js";
import { loadMaplibre, Maps } from "./maps.js";
import { ask, setup, watchServer } from "./server.js";
import { reachableAssets } from "./style.js";
import { element, forgetInvalid, notify, recall, remember } from "./support.js";

addEventListener("unhandledrejection", (event) => notify(event.reason.message));
// This event fires only when the user changes the fragment, by pasting a shared URL or by going back.
addEventListener("hashchange", () => location.reload());

forgetInvalid();
const toolbar = document.querySelector("#toolbar").elements;
const list = new ChangeList({
  onChoose: showChange,
  onExclude: closeDetails,
  onAbsent: reportAbsentChange,
  onNews: (tiles) => maps?.updateShading(tiles),
});

/** @type {Maps | undefined} The maps are exported, so that a test or the browser's console can inspect them. */
export let maps;
/** Counts the requests for details, so that a slow answer cannot replace a later one. */
let requests = 0;
/** Whether the maps should fly to the chosen change once they are created. */
let shouldFlyAtStart = !recall("map");

/** @param {import("./details.js").Feature} feature */
function highlightOne(feature) {
  maps?.highlight([feature]);
}

/**
 * @param {string} change The change, as `z/x/y/id`.
 * @param {boolean} shouldFly
 */
async function showChange(change, shouldFly = true) {
  const { tile, id } = parseChange(change);
  shouldFlyAtStart ||= shouldFly;
  const request = ++requests;
  const difference = await ask("/difference", { tile, id });
  if (request !== requests) return;
  if (!difference) return reportAbsentChange();
  showDetails(`${tile}: ${difference.change}`, difference, highlightOne);
  // The details panel makes the list shorter, which can hide the current row.
  list.scrollToCurrent();
  maps?.highlight(difference.features);
  if (shouldFly) maps?.flyTo(difference, parseInt(tile));
}

/** @param {import("./maps.js").Place} place */
async function showFeaturesAt(place) {
  const request = ++requests;
  const found = await ask("/features", place);
  if (request !== requests) return;
  list.clearChoice();
  showDetails(`${found.total ? "Features" : "No feature"} here, in tile ${place.tile}`, found, highlightOne);
  maps.highlight(found.features.slice(0, 1));
}

function closeDetails() {
  // An answer that is still on its way must not open the details again.
  requests += 1;
  list.clearChoice();
  hideDetails();
  maps?.highlight([]);
}

function reportAbsentChange() {
  notify("These archives do not have the change that the URL names. They may have been rebuilt since then.");
  closeDetails();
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
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Escape") closeDetails();
    const direction = { n: 1, p: -1 }[event.key];
    if (!direction) return;
    // Without this, a filter that has the focus would select the option that starts with this letter.
    event.preventDefault();
    list.step(direction);
  });
}

/** Adds the layers that have been found in tiles since the style was generated. */
async function updateGeneratedStyle() {
  const style = await ask("/style");
  if (style.layers.length !== maps.scene.style.layers.length) maps.update({ style });
}

/**
 * Labels each map with the path of its archive, without the folders that the two paths have in common.
 * @param {string} oldPath
 * @param {string} newPath
 */
function showNames(oldPath, newPath) {
  const parts = { old: oldPath.split(/(?<=[/\\])/), new: newPath.split(/(?<=[/\\])/) };
  const firstDifferent = parts.old.slice(0, -1).findIndex((part, index) => part !== parts.new[index]);
  const shared = firstDifferent < 0 ? parts.old.length - 1 : firstDifferent;
  for (const [side, path] of Object.entries(parts)) {
    const folder = element("span", { className: "folder" }, path.slice(shared, -1).join(""));
    const file = element("span", { className: "file" }, path.at(-1));
    document.querySelector(`.${side} .name`).replaceChildren(`${side}:\u00a0`, folder, file);
  }
  document.title = `tilegate review: ${parts.new.at(-1)}`;
}

async function startMaps() {
  const style = await ask("/style");
  const { tilesets, source } = setup;
  showNames(tilesets.old.name, tilesets.new.name);
  const maplibre = await loadMaplibre(setup.maplibre);
  const scene = { style, source, tilesets, assets: {}, isShaded: toolbar.shading.checked };
  maps = new Maps(maplibre, scene, showFeaturesAt);
  if (setup.is_style_generated) {
    maps.old.on("idle", updateGeneratedStyle);
    maps.new.on("idle", updateGeneratedStyle);
  }
  if (recall("change")) showChange(recall("change"), shouldFlyAtStart);
  maps.update({ assets: await reachableAssets(style) });
}

connectToolbar();
document.querySelector("#outage button").addEventListener("click", () => location.reload());
watchServer(() => maps?.reloadTiles());
list.follow();
startMaps();
