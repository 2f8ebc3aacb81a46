// The list of changes: groups under their layers, each of which opens into its differences.

import { ask, currentFilter, element, notify, recall, remember } from "./support.js";

/** @typedef {{id: number, layer: string, zooms: string, change: string, count: string, family: string}} Group */
/** @typedef {{tile: string, index: number, tiles: number, change: string, feature: ?string}} Example */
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

/** @type {(count: number) => string} */
const grouped = (count) => count.toLocaleString("en");

/** @param {Progress} progress */
function showProgress(progress) {
  const found = `${grouped(progress.tiles_differing)} of ${grouped(progress.tiles_compared)} tiles differ`;
  let text = `${found}.`;
  if (!progress.is_finished) text = `Comparing zoom ${progress.zoom}: ${found} so far…`;
  if (progress.error) text = `The comparison stopped at a fault, so the list is not complete. Until then, ${found}.`;
  document.querySelector("#progress").textContent = text;
  if (progress.error) notify(progress.error);
  if (progress.tiles_not_indexed > 0) notify("So many tiles differ that the last are not shaded or listed.");
}

/**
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

export class ChangeList {
  /**
   * @param {(change: string) => Promise<void>} onChoose Called with `z/x/y/index`.
   * @param {(tiles: number) => void} onNews Called when the filter or the number of differing tiles has changed.
   */
  constructor(onChoose, onNews) {
    this.onChoose = onChoose;
    this.onNews = onNews;
    this.list = document.querySelector("#list");
    this.filter = document.querySelector("#filter");
    /** @type {Map<string, HTMLElement>} Headings and groups. They outlast updates, which keeps focus and scroll. */
    this.items = new Map();
    /** What the list was last drawn for. */
    this.drawn = "";
    this.filter.addEventListener("change", (event) => {
      remember({ [event.target.name]: event.target.value });
      this.items.clear();
      this.update();
    });
  }

  /** Keeps the list up to date until the comparison ends. */
  async follow() {
    while (!(await this.update())) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
  }

  /** @returns {Promise<boolean>} Whether the comparison has ended. */
  async update() {
    const filter = JSON.stringify(currentFilter());
    const answer = await ask("/changes", currentFilter());
    if (filter !== JSON.stringify(currentFilter())) return false;
    const { progress } = answer;
    showProgress(progress);
    const drawn = `${filter} ${progress.tiles_differing} ${progress.is_finished}`;
    if (drawn !== this.drawn) {
      this.drawn = drawn;
      offer(this.filter.elements.layer, answer.layers);
      offer(this.filter.elements.zoom, answer.zooms);
      offer(this.filter.elements.kind, answer.families);
      this.draw(answer.groups, answer.groups_left_out, progress);
      this.onNews(progress.tiles_differing);
    }
    return progress.is_finished;
  }

  /**
   * @param {string} key
   * @param {() => HTMLElement} make
   */
  item(key, make) {
    if (!this.items.has(key)) this.items.set(key, make());
    return this.items.get(key);
  }

  /**
   * @param {Group[]} groups Sorted by layer.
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
    if (leftOut > 0) wanted.add(element("p", {}, `${grouped(leftOut)} more groups show under a narrower filter.`));
    if (groups.length === 0 && progress.is_finished && !progress.error) {
      wanted.add(element("p", {}, progress.tiles_differing ? "No change meets the filter." : "No tile differs."));
    }
    [...this.list.children].filter((child) => !wanted.has(child)).forEach((child) => child.remove());
    [...wanted].forEach((item, index) => {
      if (this.list.children[index] !== item) this.list.insertBefore(item, this.list.children[index] ?? null);
    });
  }

  /** @param {Group} group */
  makeGroup(group) {
    const summary = element("summary", {}, `${group.change} `, element("small"));
    const details = element("details", { className: group.family }, summary, element("div"));
    details.dataset.group = group.id;
    summary.addEventListener("click", (event) => {
      event.preventDefault();
      if (details.open) details.open = false;
      else this.open(details);
    });
    return details;
  }

  /**
   * Opens a group, and chooses its first difference.
   * @param {HTMLDetailsElement} details
   */
  async open(details) {
    this.list.querySelectorAll("details[open]").forEach((other) => other.removeAttribute("open"));
    details.querySelector("div").replaceChildren();
    details.open = true;
    await this.loadExamples(details, {});
  }

  /**
   * Adds a page of differences to a group, and chooses the first of them.
   * @param {HTMLDetailsElement} details
   * @param {object} start Where the page starts, as the last one said.
   */
  async loadExamples(details, start) {
    const body = details.querySelector("div");
    const last = body.lastChild;
    const { examples, next } = await ask("/examples", { group: details.dataset.group, zoom: recall("zoom"), ...start });
    if (!details.open || body.lastChild !== last) return;
    const buttons = examples.map((example) => this.makeExample(example));
    const hadFocus = body.contains(document.activeElement);
    body.querySelector(".more")?.remove();
    body.append(...buttons);
    if (next) {
      body.append(element("button", { className: "more", onclick: () => this.loadExamples(details, next) }, "More…"));
    }
    if (hadFocus) buttons[0]?.focus();
    buttons[0]?.click();
  }

  /** @param {Example} example */
  makeExample({ tile, index, tiles, change, feature }) {
    const repeats = tiles > 1 ? `and ${grouped(tiles - 1)} more tiles like it` : "";
    const place = [tile, repeats, feature].filter(Boolean).join(" · ");
    const button = element("button", {}, change, element("small", {}, place));
    button.addEventListener("click", async () => {
      this.list.querySelector("[aria-current]")?.removeAttribute("aria-current");
      button.ariaCurrent = "true";
      await this.onChoose(`${tile}/${index}`);
      button.scrollIntoView({ block: "nearest" });
    });
    return button;
  }

  /**
   * Chooses the next or the previous difference, or past the end of a group, the first of the neighbouring one.
   * @param {1 | -1} direction
   */
  step(direction) {
    const current = this.list.querySelector("[aria-current]");
    const neighbour = direction > 0 ? current?.nextElementSibling : current?.previousElementSibling;
    if (neighbour) return neighbour.click();
    const groups = [...this.list.querySelectorAll("details")];
    const index = groups.indexOf(current?.closest("details"));
    const group = groups.at(index < 0 ? Math.min(direction, 0) : (index + direction) % groups.length);
    if (group) this.open(group);
  }
}
