// Helpers that the page's modules share: elements, notices, and the state that is kept in the URL.

/**
 * @param {Record<string, string | number | null | undefined>} values
 * @returns {string} A query string with the values that are not empty.
 */
export function query(values) {
  const given = Object.entries(values).filter(([, value]) => (value ?? "") !== "");
  return new URLSearchParams(given).toString();
}

/** @type {(milliseconds: number) => Promise<void>} */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** @type {(count: number) => string} */
export const grouped = (count) => count.toLocaleString("en");

/**
 * Makes an element. Strings among the children become text, so nothing from an archive is ever markup.
 * @param {string} tag
 * @param {Record<string, unknown>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElement}
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const MAX_NOTICES = 5;

/**
 * Shows a notice about a problem, unless the same notice is already shown.
 * @param {string} text
 */
export function notify(text) {
  const list = document.querySelector("#notices");
  if ([...list.children].some((notice) => notice.textContent === text)) return;
  list.append(element("li", {}, text));
  if (list.children.length > MAX_NOTICES) list.firstChild.remove();
}

/**
 * @param {string} name
 * @returns {string} One setting of the view, from the URL's fragment. It is empty if the fragment lacks it.
 */
export function recall(name) {
  return new URLSearchParams(location.hash.slice(1)).get(name) ?? "";
}

/**
 * Puts settings of the view in the URL's fragment, so that the URL can be shared.
 * @param {Record<string, string>} values An empty value removes its setting.
 */
export function remember(values) {
  const all = { ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))), ...values };
  history.replaceState(null, "", `#${query(all).replaceAll("%2F", "/")}`);
}

/** Removes the settings that the server would refuse from the URL's fragment. */
export function forgetInvalid() {
  for (const [name, form] of Object.entries({ zoom: /^\d\d?$/, change: /^(\d+\/){3}[\da-f]{16}$/ })) {
    if (recall(name) === "" || form.test(recall(name))) continue;
    notify(`${name}=${recall(name)} in the URL is not valid, and was ignored.`);
    remember({ [name]: "" });
  }
}

/** @returns {{layer: string, zoom: string, kind: string}} The filter for the list and the shading. */
export function currentFilter() {
  return { layer: recall("layer"), zoom: recall("zoom"), kind: recall("kind") };
}
