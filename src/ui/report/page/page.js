// Sets up the page: its tiles, its filter, and navigation by links and keys.

/* global ARROWS, Tile, applyFilter, fillFilter, filterForm, hasModifier, readFilter */

const tiles = [...document.querySelectorAll(".tile")].map((element) => new Tile(element));

/**
 * The group link that the user followed last, and the URL fragment before that. Going back returns the focus to it.
 * @type {{link: HTMLAnchorElement, hash: string} | undefined}
 */
let departure;

/** Saves the filter in the history. A browser would restore the form without an event, so the page does it itself. */
const saveFilter = () => history.replaceState(readFilter(), "");

/**
 * Opens and shows the tile that a fragment names, even if the filter hides it.
 * @param {string} hash A fragment, with its `#`.
 * @returns {Tile | undefined} The tile, if there is one.
 */
function openTile(hash) {
  const tile = tiles.find(({ element }) => `#${element.id}` === hash);
  if (tile) Object.assign(tile.element, { open: true, hidden: false });
  return tile;
}

/**
 * Makes a list a single tab stop. The arrow keys move the focus within it.
 * @param {HTMLElement} list
 */
function followArrows(list) {
  // The focused element becomes a tab stop. Without that, Tab in Chromium jumps back to the start of the `details`.
  for (const [type, tabIndex] of [["focusin", 0], ["focusout", -1]]) {
    list.addEventListener(type, ({ target }) => {
      if (target !== list) target.tabIndex = tabIndex;
    });
  }
  list.addEventListener("keydown", (event) => {
    const step = ARROWS[event.key]?.y;
    if (!step || hasModifier(event)) return;
    const controls = [...list.querySelectorAll("tr:not([hidden]) :is(a, button)")];
    const next = controls[controls.indexOf(document.activeElement) + step];
    if (!next) return;
    event.preventDefault();
    next.focus();
  });
}

/**
 * Goes to a group's example, and moves the keyboard's focus to its picture.
 * @param {HTMLAnchorElement} link
 */
function followGroupLink(link) {
  const { name, group } = link.closest("tr").dataset;
  const tile = openTile(link.hash);
  const row = tile.rows.find((row) => row.dataset.name === name && row.dataset.group === group) ?? tile.rows[0];
  row.hidden = false;
  tile.choose(row);
  if (location.hash !== link.hash) departure = { link, hash: location.hash };
  location.hash = link.hash;
  tile.element.scrollIntoView();
  tile.element.querySelector(".pane").focus({ preventScroll: true });
}

fillFilter(history.state ?? {});
applyFilter(tiles);
filterForm.addEventListener("input", () => {
  applyFilter(tiles);
  saveFilter();
});
// The browser empties the fields only after the reset event, so the update must wait.
filterForm.addEventListener("reset", () => setTimeout(() => filterForm.dispatchEvent(new Event("input"))));
filterForm.addEventListener("submit", (event) => event.preventDefault());
document.querySelectorAll(".scroll[tabindex]").forEach(followArrows);

for (const link of document.querySelectorAll(".groups a")) {
  link.addEventListener("click", (event) => {
    if (hasModifier(event) || event.shiftKey) return;
    // The browser's own jump would take the focus away again.
    event.preventDefault();
    followGroupLink(link);
  });
}
addEventListener("hashchange", () => {
  openTile(location.hash);
  saveFilter();
  if (departure?.hash === location.hash) departure.link.focus();
});
if (!openTile(location.hash)) document.querySelector(".tile:not([hidden])")?.toggleAttribute("open", true);
