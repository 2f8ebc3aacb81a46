// The list of changes. It shows groups under their layers, and each group opens to show its differences.

import { ask } from "./server.js";
import { currentFilter, element, grouped, notify, pause, recall, remember } from "./support.js";

/**
 * @typedef {object} Group
 * @property {number} id
 * @property {string} layer
 * @property {string} zooms
 * @property {string} change
 * @property {string} count
 * @property {number} rows
 * @property {string} family
 */
/** @typedef {{row: number, tile: string, change_id: string, tiles: number, change: string, feature: ?string}} Row */
/** @typedef {{group: number, row: number}} RowAddress A group's id, and a row's number in that group. */
/**
 * @typedef {object} Progress
 * @property {number} tiles_compared
 * @property {number} tiles_differing
 * @property {number} tiles_not_indexed
 * @property {number} zoom
 * @property {boolean} is_finished
 * @property {?string} error
 */

const POLL_MS = 700;

/** @type {(groups: Group[]) => number} */
const countRows = (groups) => groups.reduce((sum, group) => sum + group.rows, 0);

/**
 * @param {string} change The change, as `z/x/y/id`.
 * @returns {{tile: string, id: string}}
 */
export function parseChange(change) {
  const [z, x, y, id] = change.split("/");
  return { tile: `${z}/${x}/${y}`, id };
}

/** @param {Progress} progress */
function showProgress(progress) {
  const found = `${grouped(progress.tiles_differing)} of ${grouped(progress.tiles_compared)} tiles differ`;
  let text = `${found}.`;
  if (!progress.is_finished) text = `Comparing zoom ${progress.zoom}: ${found} so far…`;
  if (progress.error) text = `An error stopped the comparison, so the list is not complete. Until then, ${found}.`;
  document.querySelector("#progress").textContent = text;
  if (progress.error) notify(progress.error);
  if (progress.tiles_not_indexed > 0) notify("Too many tiles differ, so the last ones are not shaded or listed.");
}

/**
 * Sets the options of a filter. The chosen value is always among them.
 * @param {HTMLSelectElement} select
 * @param {(string | number)[]} values
 */
function offer(select, values) {
  const chosen = recall(select.name);
  const all = [...new Set(["", ...values.map(String), chosen])];
  if (all.join("\n") !== [...select.options].map((option) => option.value).join("\n")) {
    select.replaceChildren(...all.map((value) => new Option(value || "all", value)));
  }
  select.value = chosen;
}

/**
 * @param {Row} row
 * @returns {(Node | string)[]}
 */
function describe({ tile, tiles, change, feature }) {
  const repeats = tiles > 1 ? `and ${grouped(tiles - 1)} more tiles like it` : "";
  return [change, element("small", {}, [tile, repeats, feature].filter(Boolean).join(" · "))];
}

export class ChangeList {
  /**
   * @param {object} listeners
   * @param {(change: string) => Promise<void>} listeners.onChoose Called with `z/x/y/id`.
   * @param {() => void} listeners.onExclude Called when the filter excludes the chosen change.
   * @param {() => void} listeners.onAbsent Called when the archives do not have the chosen change.
   * @param {(tiles: number) => void} listeners.onNews Called when the filter or the number of differing tiles changes.
   */
  constructor(listeners) {
    this.listeners = listeners;
    this.list = document.querySelector("#list");
    this.filter = document.querySelector("#filter");
    /** @type {Map<string, HTMLElement>} The headings and groups. Updates reuse them to keep the focus and scroll. */
    this.items = new Map();
    /** @type {Group[]} The groups, in the order in which they are listed. */
    this.groups = [];
    /** The state of the comparison when the list was last drawn. */
    this.drawn = "";
    /** @type {RowAddress | undefined} The last chosen row. Steps continue from it, even after the choice is cleared. */
    this.current = undefined;
    this.lastTask = Promise.resolve();
    this.filter.addEventListener("change", (event) => {
      remember({ [event.target.name]: event.target.value });
      this.inTurn(() => {
        this.items.clear();
        this.current = undefined;
        this.drawn = "";
        return this.update();
      });
    });
  }

  /**
   * Runs a task after all earlier tasks, so that each of several quick steps starts where the previous one ended.
   * @template T
   * @param {() => Promise<T>} task
   * @returns {Promise<T | void>}
   */
  inTurn(task) {
    this.lastTask = this.lastTask.then(task).catch((error) => notify(error.message));
    return this.lastTask;
  }

  /** Keeps the list up to date until the comparison ends. */
  async follow() {
    while (!(await this.inTurn(() => this.update()))) await pause(POLL_MS);
  }

  /** @returns {Promise<boolean>} Whether the comparison has ended. */
  async update() {
    const answer = await ask("/changes", currentFilter());
    const { progress } = answer;
    showProgress(progress);
    const drawn = `${progress.tiles_differing} ${progress.is_finished}`;
    if (drawn !== this.drawn) {
      this.drawn = drawn;
      this.groups = answer.groups;
      offer(this.filter.elements.layer, answer.layers);
      offer(this.filter.elements.zoom, answer.zooms);
      offer(this.filter.elements.kind, answer.families);
      this.draw(answer.groups, answer.groups_left_out, progress);
      this.listeners.onNews(progress.tiles_differing);
      await this.findChosen().finally(() => this.showPosition());
    }
    return progress.is_finished;
  }

  /** Finds the row of the chosen change. The row moves when the filter changes, and when higher zooms are compared. */
  async findChosen() {
    const chosen = recall("change");
    if (!chosen) return;
    const listing = await ask("/listing", { ...parseChange(chosen), ...currentFilter() });
    if (recall("change") !== chosen) return;
    if (listing.status === "excluded") this.listeners.onExclude();
    if (listing.status === "absent") this.listeners.onAbsent();
    if (!this.groups.some((group) => group.id === listing.group)) this.current = undefined;
    else if (listing.row !== this.current?.row) await this.reveal(listing);
    // The user may have clicked the map while the row was being fetched.
    if (!recall("change")) this.clearChoice();
  }

  /** Removes the chosen change from both the URL and the list. Only the URL records which change is chosen. */
  clearChoice() {
    remember({ change: "" });
    this.list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    this.showPosition();
  }

  /** @returns {number | undefined} The number of rows before the current one, in all groups. */
  position() {
    const index = this.groups.findIndex((group) => group.id === this.current?.group);
    return index < 0 ? undefined : countRows(this.groups.slice(0, index)) + this.current.row;
  }

  showPosition() {
    const position = recall("change") ? this.position() : undefined;
    const total = grouped(countRows(this.groups));
    const text = position === undefined ? `${total} listed` : `${grouped(position + 1)} of ${total}`;
    document.querySelector("#position").textContent = text;
  }

  /**
   * Returns the element for `key`, and creates it if it does not exist yet.
   * @param {string} key
   * @param {() => HTMLElement} make
   */
  item(key, make) {
    if (!this.items.has(key)) this.items.set(key, make());
    return this.items.get(key);
  }

  /**
   * @param {Group[]} groups The groups, sorted by layer.
   * @param {number} leftOut
   * @param {Progress} progress
   */
  draw(groups, leftOut, progress) {
    const wanted = new Set();
    for (const group of groups) {
      const title = group.layer === "*" ? "whole tiles" : group.layer;
      wanted.add(this.item(`layer ${group.layer}`, () => element("h2", {}, title)));
      const details = this.item(`group ${group.id}`, () => this.makeGroup(group));
      details.querySelector("summary small").textContent = `${group.zooms} · ${group.count}`;
      wanted.add(details);
    }
    if (leftOut > 0) wanted.add(element("p", {}, `Narrow the filter to see ${grouped(leftOut)} more groups.`));
    if (groups.length === 0 && progress.is_finished && !progress.error) {
      wanted.add(element("p", {}, progress.tiles_differing ? "No change matches the filter." : "No tile differs."));
    }
    // Only the items that are new or out of place are inserted, because moving an element takes its focus away.
    [...this.list.children].filter((child) => !wanted.has(child)).forEach((child) => child.remove());
    [...wanted].forEach((item, index) => {
      if (this.list.children[index] !== item) this.list.insertBefore(item, this.list.children[index] ?? null);
    });
  }

  /** @param {Group} group */
  makeGroup(group) {
    const summary = element("summary", {}, `${group.change} `, element("small"));
    const details = element("details", { className: group.family }, summary, element("div"));
    summary.addEventListener("click", (event) => {
      event.preventDefault();
      if (details.open) details.open = false;
      else this.inTurn(() => this.choose({ group: group.id, row: 0 }));
    });
    return details;
  }

  /**
   * Opens a group at the page that contains a row, and makes that row the current one.
   * @param {RowAddress} address
   * @returns {Promise<Row | undefined>} The row, or undefined if it is not listed, for example if the index is full.
   */
  async reveal({ group, row }) {
    const page = await ask("/rows", { group, row, zoom: recall("zoom") });
    const found = page.find((candidate) => candidate.row === row);
    const listed = this.groups.find((candidate) => candidate.id === group);
    if (!found || !listed) return undefined;
    const button = (to, properties, ...children) => {
      const onclick = () => this.inTurn(() => this.choose({ group, row: to }));
      return element("button", { onclick, ...properties }, ...children);
    };
    const buttons = page.map((each) => button(each.row, {}, ...describe(each)));
    const chosenButton = buttons[page.indexOf(found)];
    chosenButton.ariaCurrent = "true";
    const rowBefore = page[0].row - 1;
    const rowAfter = page.at(-1).row + 1;
    if (rowBefore >= 0) buttons.unshift(button(rowBefore, { className: "more" }, "Earlier…"));
    if (rowAfter < listed.rows) buttons.push(button(rowAfter, { className: "more" }, "More…"));

    const hadFocus = document.activeElement.matches("#list button");
    for (const other of this.list.querySelectorAll("details")) {
      other.open = false;
      other.querySelector("div").replaceChildren();
    }
    const details = this.items.get(`group ${group}`);
    details.querySelector("div").append(...buttons);
    details.open = true;
    if (hadFocus) chosenButton.focus();
    this.current = { group, row };
    this.scrollToCurrent();
    return found;
  }

  scrollToCurrent() {
    this.list.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  }

  /** @param {RowAddress} address */
  async choose(address) {
    const row = await this.reveal(address);
    if (!row) return;
    const change = `${row.tile}/${row.change_id}`;
    remember({ change });
    this.showPosition();
    await this.listeners.onChoose(change);
  }

  /**
   * Chooses the next or the previous row, across all groups. It wraps around at both ends of the list.
   * @param {1 | -1} direction
   */
  step(direction) {
    this.inTurn(async () => {
      const total = countRows(this.groups);
      const from = this.position() ?? (direction > 0 ? -1 : 0);
      let row = (from + direction + total) % total;
      for (const group of this.groups) {
        if (row < group.rows) return this.choose({ group: group.id, row });
        row -= group.rows;
      }
    });
  }
}
