// Pans, zooms and swipes each tile's pictures. They share one view, so they always show the same place.

/** @typedef {{x: number, y: number, side: number}} View The centre and the width, in the tile's units. */

/** @param {HTMLElement} tile */
function drive(tile) {
  const pictures = [...tile.querySelectorAll("svg.view")];
  const markers = [...tile.querySelectorAll(".marker")];
  const box = pictures[0].viewBox.baseVal;
  /** @type {View} */
  const whole = { x: box.x + box.width / 2, y: box.y + box.height / 2, side: box.width };
  let view = whole;
  let visits = 0;

  /** @param {View} wanted */
  function show(wanted) {
    view = wanted.side >= whole.side ? whole : { ...wanted, side: Math.max(wanted.side, 8) };
    const { x, y, side } = view;
    pictures.forEach((picture) => picture.setAttribute("viewBox", `${x - side / 2} ${y - side / 2} ${side} ${side}`));
    tile.classList.toggle("zoomed", side < whole.side / 8);
  }

  /**
   * Zooms about the pointer.
   * @param {MouseEvent} event
   * @param {number} factor
   */
  function zoomAt(event, factor) {
    event.preventDefault();
    const toTile = event.currentTarget.getScreenCTM().inverse();
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(toTile);
    show({ x: at.x + (view.x - at.x) * factor, y: at.y + (view.y - at.y) * factor, side: view.side * factor });
  }

  /** @type {Record<string, () => View>} */
  const actions = {
    in: () => ({ ...view, side: view.side / 2 }),
    out: () => ({ ...view, side: view.side * 2 }),
    reset: () => whole,
    next: () => {
      const { cx, cy, r } = markers[visits++ % markers.length];
      return { x: cx.baseVal.value, y: cy.baseVal.value, side: 2.2 * r.baseVal.value };
    },
  };
  for (const button of tile.querySelectorAll("button")) {
    button.addEventListener("click", () => show(actions[button.dataset.do]()));
  }
  for (const picture of pictures) {
    picture.addEventListener("dblclick", (event) => zoomAt(event, event.shiftKey ? 4 : 1 / 4));
    picture.addEventListener("wheel", (event) => event.ctrlKey && zoomAt(event, event.deltaY > 0 ? 1.25 : 0.8));
    picture.addEventListener("pointermove", (event) => {
      const units = view.side / picture.clientWidth;
      if (event.buttons === 1) show({ ...view, x: view.x - event.movementX * units, y: view.y - event.movementY * units });
    });
  }
  tile.querySelector("input").addEventListener("input", (event) => {
    tile.querySelector(".swipe").style.setProperty("--at", `${event.target.value}%`);
  });
}

document.querySelectorAll(".tile").forEach(drive);
