// Filters the whole page by zoom, layer, kind of change and text. An element is hidden only if it is known not to
// match. A list or a map that cannot be filtered by some field shows a note about that.

/* exported applyFilter, fillFilter, readFilter */

/** @typedef {{zoom: string, layer: string, family: string, text: string}} Filter An empty field matches everything. */
/** @typedef {{count: number, example: string | null}} AtZoom A group's differences at one zoom. */

/** The layer name that stands for a whole tile that was added or removed. */
const EVERY_LAYER = "*";

const filterForm = document.querySelector("#filter");

/** @type {(selector: string, root?: ParentNode) => HTMLElement[]} */
const findAll = (selector, root = document) => [...root.querySelectorAll(selector)];

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @returns {Filter} */
const readFilter = () => Object.fromEntries(new FormData(filterForm));

/** @type {(element: Element) => string[] | undefined} */
const zoomsOf = (element) => element.closest("[data-zooms]")?.dataset.zooms.split(" ");

/**
 * @param {HTMLElement} element
 * @param {Filter} filter
 * @returns {boolean} False only if the element's zooms, layer or kind are known and do not match.
 */
function mayMatch(element, { zoom, layer, family }) {
  const { name = EVERY_LAYER, family: ownFamily = family } = element.dataset;
  if (zoom && zoomsOf(element)?.includes(zoom) === false) return false;
  if (layer && name !== layer && name !== EVERY_LAYER) return false;
  return !family || ownFamily === family;
}

/**
 * @param {HTMLElement} line A row, or an item of a list.
 * @param {Filter} filter
 * @returns {boolean}
 */
function lineMatches(line, filter) {
  const words = `${line.textContent}\n${line.dataset.group ?? ""}`.toLowerCase();
  return mayMatch(line, filter) && words.includes(filter.text.toLowerCase());
}

/**
 * Records the fields of the filter that do not apply to a part of the page. The style sheet prints them under the part.
 * @param {HTMLElement} part
 * @param {Record<string, unknown>} fields A field is truthy if the user set it and it does not apply to the part.
 */
function noteIgnored(part, fields) {
  const names = Object.keys(fields).filter((name) => fields[name]);
  if (names.length > 0) part.dataset.ignores = names.join(" or ");
  else delete part.dataset.ignores;
}

/**
 * @param {HTMLElement} part A list or a table of the report.
 * @param {Filter} filter
 */
function narrowPart(part, filter) {
  const lines = findAll("li, tbody tr", part);
  for (const line of lines) line.hidden = !lineMatches(line, filter);
  part.hidden = lines.length > 0 && lines.every((line) => line.hidden);
  const shown = lines.filter((line) => !line.hidden);
  // A line that covers several zooms still shows the total for all of them.
  noteIgnored(part, {
    zoom: filter.zoom && shown.some((line) => line.dataset.zooms !== filter.zoom),
    layer: filter.layer && shown.some((line) => line.dataset.name === undefined),
    kind: filter.family,
  });
}

/** One row of the list of groups. */
class Group {
  /** @param {HTMLTableRowElement} row */
  constructor(row) {
    this.row = row;
    this.link = row.querySelector("a");
    /** @type {Record<string, AtZoom>} */
    this.byZoom = JSON.parse(row.dataset.byZoom);
    this.allZooms = row.cells[1].textContent;
    this.firstExample = this.link?.getAttribute("href");
    /** The number of the group's differences that match the filter. */
    this.count = 0;
  }

  /**
   * Shows the row's count and example for the chosen zoom, and hides the row if it does not match.
   * @param {Filter} filter
   */
  narrow(filter) {
    const atZoom = this.byZoom[filter.zoom];
    const zooms = atZoom ? [atZoom] : Object.values(this.byZoom);
    this.count = zooms.reduce((sum, { count }) => sum + count, 0);
    this.row.cells[1].textContent = atZoom ? `z${filter.zoom}` : this.allZooms;
    this.row.cells[3].textContent = counted(this.count, this.row.dataset.unit);
    this.link?.setAttribute("href", atZoom?.example ? `#${atZoom.example}` : this.firstExample);
    this.row.hidden = !lineMatches(this.row, filter);
  }
}

const groups = findAll(".groups tbody tr").map((row) => new Group(row));

/**
 * Hides the rows of a tile's section that do not match, and selects the first row that does.
 * @param {Tile} tile
 * @param {Filter} filter
 */
function narrowTile(tile, filter) {
  const { element, rows } = tile;
  for (const row of rows) row.hidden = !lineMatches(row, filter);
  const [first, second] = rows.filter((row) => !row.hidden);
  const narrowsRows = Boolean(filter.layer || filter.family || filter.text);
  element.hidden = !mayMatch(element, filter) || (narrowsRows && !first);
  if (!first) return;
  const place = first.querySelector(".place").textContent;
  const summary = `${first.dataset.name}: ${first.dataset.group} at lon,lat ${place}`;
  element.querySelector(".first").textContent = second ? `${summary}, and others` : summary;
  if (narrowsRows && (!tile.chosen || tile.chosen.hidden)) tile.choose(first);
}

/** The path data of each square, for every path of marks whose topics are known. */
const squaresOf = new Map(findAll("[data-topics]").map((path) => [path, path.getAttribute("d").split(/(?=M)/)]));

/**
 * @param {Filter} filter
 * @returns {bigint} A bit for each topic that matches. A topic is one kind of change in one layer.
 */
function matchingTopics(filter) {
  let bits = 0n;
  for (const [index, topic] of findAll("#topics option").entries()) {
    if (mayMatch(topic, filter)) bits |= 1n << BigInt(index);
  }
  return bits;
}

/**
 * @param {HTMLElement} figure
 * @param {Filter} filter
 * @param {bigint} wanted The bits of the topics that match the filter.
 */
function narrowMap(figure, filter, wanted) {
  const paths = findAll("[data-topics]", figure);
  for (const path of paths) {
    const topics = path.dataset.topics.split(" ").map((digits) => BigInt(`0x${digits}`));
    // Each square has its own bits. A square without any has unknown topics, so it always stays.
    const squares = squaresOf.get(path).filter((_, index) => topics[index] === 0n || topics[index] & wanted);
    path.setAttribute("d", squares.join(""));
  }
  for (const dots of findAll(".listed", figure)) dots.toggleAttribute("hidden", !mayMatch(dots, filter));

  const { name, changedLayers } = figure.dataset;
  const knowsTopics = paths.length > 0;
  const lacksLayer = filter.layer && changedLayers && !JSON.parse(changedLayers).includes(filter.layer);
  const isEmpty = findAll(".cells :is(.changed, .added, .removed)", figure).every((it) => it.getAttribute("d") === "");
  figure.hidden = !mayMatch(figure, filter) || Boolean(lacksLayer) || isEmpty;
  figure.querySelector(".span").hidden = knowsTopics && Boolean(filter.layer || filter.family);
  noteIgnored(figure, {
    layer: filter.layer && !knowsTopics && name === undefined,
    kind: filter.family && !knowsTopics,
    text: filter.text,
  });
}

/** @type {(elements: HTMLElement[]) => string} */
const shareShown = (elements) => `${elements.filter((element) => !element.hidden).length} of ${elements.length}`;

/**
 * @param {HTMLElement[]} pictures
 * @returns {string} A description of how much of the page matches the filter.
 */
function describeMatches(pictures) {
  const sentences = [];
  const lines = findAll("li[data-zooms]");
  if (groups.length > 0) {
    const count = groups.reduce((sum, group) => sum + (group.row.hidden ? 0 : group.count), 0);
    sentences.push(`${counted(count, "difference")}, in ${shareShown(groups.map(({ row }) => row))} groups.`);
    const leftOut = Number(document.querySelector(".groups").dataset.leftOut);
    if (leftOut > 0) sentences.push(`That leaves out ${counted(leftOut, "group")} for which this page has no room.`);
  } else if (lines.length > 0) {
    sentences.push(`Listed changes: ${shareShown(lines)}.`);
  }
  if (pictures.length > 0) sentences.push(`Pictures: ${shareShown(pictures)}.`);
  return sentences.join(" ");
}

/** @param {Tile[]} tiles */
function applyFilter(tiles) {
  const filter = readFilter();
  for (const part of findAll(".list:has(ul, table)")) narrowPart(part, filter);
  for (const group of groups) group.narrow(filter);
  for (const tile of tiles) narrowTile(tile, filter);
  const topics = matchingTopics(filter);
  for (const figure of findAll("figure:has(.map)")) narrowMap(figure, filter, topics);

  const pictures = tiles.map(({ element }) => element);
  const shown = pictures.filter((picture) => !picture.hidden);
  const isFiltered = Object.values(filter).some(Boolean);
  if (isFiltered && shown.length > 0 && !shown.some((picture) => picture.open)) shown[0].open = true;
  document.querySelector("#no-picture")?.toggleAttribute("hidden", shown.length > 0);
  document.querySelector("#matches").textContent = isFiltered ? describeMatches(pictures) : "";
  filterForm.querySelector("[type=reset]").hidden = !isFiltered;
}

/**
 * Adds the values to a menu as sorted options.
 * @param {HTMLSelectElement} select The menu, which is hidden if there are no values.
 * @param {string[]} values
 */
function offer(select, values) {
  const sorted = [...new Set(values)].sort(new Intl.Collator("en", { numeric: true }).compare);
  select.append(...sorted.map((value) => new Option(value, value)));
  select.closest("label").hidden = sorted.length === 0;
}

/** @param {Partial<Filter>} saved The initial values of the fields. */
function fillFilter(saved) {
  const { elements } = filterForm;
  offer(elements.zoom, findAll(":is(li, .groups tr, .tile, figure)[data-zooms]").flatMap(zoomsOf));
  offer(elements.layer, findAll("[data-name]").map((element) => element.dataset.name));
  offer(elements.family, findAll("[data-family]").map((element) => element.dataset.family));
  for (const [name, value] of Object.entries(saved)) elements[name].value = value;
}
