// The panel that shows the old and new attributes of features side by side.

import { element, grouped } from "./support.js";

/**
 * @typedef {object} Feature
 * @property {string} layer
 * @property {?string} id
 * @property {string} kind
 * @property {string} status
 * @property {{key: string, old: ?string, new: ?string, differs: boolean}[]} attributes
 * @property {Record<"old" | "new", ?{points: number[][], lines: number[][][]}>} geometry
 */

const MAX_FEATURES = 20;
const IN_BUFFER = "This lies in the tile's buffer, where the map draws the neighbouring tile instead.";

const panel = document.querySelector("#details");

/** @param {Feature} feature */
function attributeTable({ attributes }) {
  if (attributes.length === 0) return element("small", {}, "It has no attributes.");
  const head = element("tr", {}, ...["key", "old", "new"].map((title) => element("th", {}, title)));
  const rows = attributes.map((attribute) =>
    element(
      "tr",
      { className: attribute.differs ? "differs" : "" },
      element("th", {}, attribute.key),
      element("td", {}, attribute.old ?? "–"),
      element("td", {}, attribute.new ?? "–"),
    ),
  );
  return element("table", {}, element("thead", {}, head), element("tbody", {}, ...rows));
}

/**
 * @param {string} title
 * @param {{features: Feature[], total: number, sight?: {is_in_buffer: boolean}}} found The first feature starts open.
 * @param {(feature: Feature) => void} onOpen Called when the user opens a feature.
 */
export function showDetails(title, { features, total, sight }, onOpen) {
  const sections = features.slice(0, MAX_FEATURES).map((feature, index) => {
    const id = feature.id === null ? "" : ` ${feature.id}`;
    const summary = element("summary", {}, `${feature.layer} ${feature.kind}${id}: ${feature.status}`);
    summary.addEventListener("click", () => onOpen(feature));
    return element("details", { name: "feature", open: index === 0 }, summary, attributeTable(feature));
  });
  const rest = `The first ${sections.length} of ${grouped(total)} features. Zoom in and click for the others.`;
  const note = element("small", { hidden: total === sections.length }, rest);
  const bufferNote = element("p", { hidden: !sight?.is_in_buffer }, element("small", {}, IN_BUFFER));
  panel.querySelector("div").replaceChildren(element("h2", {}, title), bufferNote, note, ...sections);
  panel.hidden = false;
  panel.scrollTop = 0;
}

export function hideDetails() {
  panel.hidden = true;
}
