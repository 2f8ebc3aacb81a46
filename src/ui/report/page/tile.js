// Pans, zooms and swipes each tile's pictures.

/* exported Tile */

/** @typedef {{x: number, y: number, side: number}} View The centre and the width, in the tile's units. */
/** @typedef {{clientX: number, clientY: number}} ScreenPoint */

/** The width of the closest view, in the tile's units. */
const MIN_SIDE = 8;
/** The minimum width of the view of one difference, so that its surroundings are visible. */
const MIN_FOCUS_SIDE = 240;

/** @type {Record<string, {x: number, y: number}>} */
const ARROWS = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

/** @type {Record<string, string>} The button that each key stands for. */
const SHORTCUTS = { "+": "in", "=": "in", "-": "out", 0: "reset", n: "next", p: "previous" };

/** @param {KeyboardEvent | MouseEvent} event */
const hasModifier = (event) => event.ctrlKey || event.metaKey || event.altKey;

/**
 * @param {TouchList} touches Exactly two touches.
 * @returns {ScreenPoint & {distance: number}} The point between them, and how far apart they are.
 */
function pinchOf([first, second]) {
  return {
    clientX: (first.clientX + second.clientX) / 2,
    clientY: (first.clientY + second.clientY) / 2,
    distance: Math.max(1, Math.hypot(first.clientX - second.clientX, first.clientY - second.clientY)),
  };
}

/** The section of a tile, or of a crop of one. Its pictures share one view, so they always show the same place. */
class Tile {
  /** @param {HTMLDetailsElement} element */
  constructor(element) {
    this.element = element;
    this.pictures = [...element.querySelectorAll("svg.view")];
    this.rows = [...element.querySelectorAll("tr[data-focus]")];
    const box = this.pictures[0].viewBox.baseVal;
    /** @type {View} */
    this.whole = { x: box.x + box.width / 2, y: box.y + box.height / 2, side: box.width };
    this.view = this.whole;
    /** @type {HTMLTableRowElement | undefined} */
    this.chosen = undefined;

    for (const button of element.querySelectorAll("[data-do]")) {
      button.addEventListener("click", () => this.act(button.dataset.do));
    }
    for (const row of this.rows) {
      row.addEventListener("click", () => {
        this.choose(row);
        // The attributes are above the picture. They are scrolled into view last, so they win if both do not fit.
        for (const part of [".pane", ".current"]) element.querySelector(part).scrollIntoView({ block: "nearest" });
      });
    }
    for (const pane of element.querySelectorAll(".pane")) {
      this.followMouse(pane);
      this.followKeys(pane);
      this.followFingers(pane);
    }
    element.addEventListener("keydown", (event) => {
      const action = SHORTCUTS[event.key];
      if (!action || hasModifier(event)) return;
      event.preventDefault();
      this.act(action);
    });
    element.querySelector("input").addEventListener("input", (event) => {
      element.querySelector(".swipe").style.setProperty("--at", `${event.target.value}%`);
    });
  }

  /**
   * Shows the nearest possible view to the wanted one, in all pictures.
   * @param {View} wanted
   */
  show(wanted) {
    const { whole } = this;
    const side = Math.min(Math.max(wanted.side, MIN_SIDE), whole.side);
    // The view must stay inside the whole picture, because nothing is drawn outside it.
    const reach = (whole.side - side) / 2;
    const near = (at, centre) => Math.min(Math.max(at, centre - reach), centre + reach);
    this.view = { x: near(wanted.x, whole.x), y: near(wanted.y, whole.y), side };
    const viewBox = [this.view.x - side / 2, this.view.y - side / 2, side, side].join(" ");
    this.pictures.forEach((picture) => picture.setAttribute("viewBox", viewBox));
    this.element.classList.toggle("zoomed", side < whole.side / 8);
  }

  /**
   * Moves the picture so that the point under `from` is under `to`, and scales the view around that point.
   * @param {HTMLElement} pane
   * @param {ScreenPoint} from
   * @param {ScreenPoint} to
   * @param {number} factor
   */
  transform(pane, from, to, factor) {
    const { left, top, width } = pane.getBoundingClientRect();
    const { x, y, side } = this.view;
    const newSide = Math.max(side * factor, MIN_SIDE);
    const shift = (start, end) => (start / width - 0.5) * side - (end / width - 0.5) * newSide;
    this.show({
      x: x + shift(from.clientX - left, to.clientX - left),
      y: y + shift(from.clientY - top, to.clientY - top),
      side: newSide,
    });
  }

  /**
   * Highlights a row and its feature, and moves the view to the feature. Without a row, it resets both.
   * @param {HTMLTableRowElement} [row]
   */
  choose(row) {
    this.chosen?.removeAttribute("aria-current");
    this.element.querySelectorAll(".chosen").forEach((path) => path.classList.remove("chosen"));
    this.chosen = row;
    const current = this.element.querySelector(".current");
    current.textContent = "";
    if (!row) return this.show(this.whole);

    row.setAttribute("aria-current", "true");
    const paths = [...this.element.querySelectorAll(row.dataset.paths)];
    paths.forEach((path) => path.classList.add("chosen"));
    const cells = [...row.cells].map((cell) => cell.textContent).filter(Boolean);
    // The row shows only a few attributes. The others come from the section's list, or from the feature's tooltip.
    const isOneFeature = row.dataset.paths.includes("data-feature=");
    const list = [...this.element.querySelectorAll(".attributes")].find((it) => it.dataset.paths === row.dataset.paths);
    const attributes = isOneFeature ? (list ?? paths.at(-1))?.textContent : "";
    current.textContent = [cells.join(" · "), attributes].filter(Boolean).join("\n");
    const [left, top, right, bottom] = row.dataset.focus.split(" ").map(Number);
    const side = Math.max(1.4 * (right - left), 1.4 * (bottom - top), MIN_FOCUS_SIDE);
    this.show(side < this.whole.side ? { x: (left + right) / 2, y: (top + bottom) / 2, side } : this.whole);
  }

  /**
   * Chooses the next or the previous visible row. It wraps around at both ends of the list.
   * @param {1 | -1} direction
   */
  step(direction) {
    const rows = this.rows.filter((row) => !row.hidden);
    const index = rows.indexOf(this.chosen);
    const row = rows.at(index < 0 ? Math.min(direction, 0) : (index + direction) % rows.length);
    this.choose(row);
    row?.closest(".scroll").scrollTo({ top: row.offsetTop - 3 * row.offsetHeight });
  }

  /** @param {string} action */
  act(action) {
    if (action === "in") this.show({ ...this.view, side: this.view.side / 2 });
    if (action === "out") this.show({ ...this.view, side: this.view.side * 2 });
    if (action === "reset") this.choose();
    if (action === "next") this.step(1);
    if (action === "previous") this.step(-1);
  }

  /** @param {HTMLElement} pane */
  followMouse(pane) {
    /** @type {ScreenPoint | undefined} */
    let last;
    pane.addEventListener("pointerdown", (event) => {
      last = event;
    });
    pane.addEventListener("pointermove", (event) => {
      if (event.pointerType === "touch" || event.buttons !== 1 || !last) return;
      pane.setPointerCapture(event.pointerId);
      this.transform(pane, last, event, 1);
      last = event;
    });
    pane.addEventListener("lostpointercapture", () => {
      last = undefined;
    });
    pane.addEventListener("dblclick", (event) => this.transform(pane, event, event, event.shiftKey ? 4 : 1 / 4));
    pane.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.transform(pane, event, event, event.deltaY > 0 ? 1.25 : 0.8);
    });
  }

  /** @param {HTMLElement} pane */
  followKeys(pane) {
    pane.addEventListener("keydown", (event) => {
      const arrow = ARROWS[event.key];
      if (!arrow || hasModifier(event)) return;
      event.preventDefault();
      const { x, y, side } = this.view;
      this.show({ x: x + (arrow.x * side) / 8, y: y + (arrow.y * side) / 8, side });
    });
  }

  /** @param {HTMLElement} pane */
  followFingers(pane) {
    /** @type {ReturnType<typeof pinchOf> | undefined} */
    let last;
    const follow = (/** @type {TouchEvent} */ event) => {
      const pinch = event.touches.length === 2 ? pinchOf(event.touches) : undefined;
      if (pinch && event.cancelable) event.preventDefault();
      if (pinch && last) this.transform(pane, last, pinch, last.distance / pinch.distance);
      last = pinch;
    };
    for (const type of ["touchstart", "touchmove", "touchend", "touchcancel"]) {
      pane.addEventListener(type, follow, { passive: false });
    }
  }
}
