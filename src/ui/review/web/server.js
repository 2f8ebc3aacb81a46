// Requests to `tilegate review`, and the banner that says when it is gone or is another process.

import { pause, query } from "./support.js";

const CHECK_INTERVAL_MS = 1500;
const CHECK_TIMEOUT_MS = 3000;
/** The status with which a server refuses the page of an earlier one. */
export const RESTARTED = 409;

const banner = document.querySelector("#outage");

/** What the server that this page belongs to has said of itself. */
export const setup = await (await fetch("/setup")).json();

/**
 * @param {string} path
 * @param {Parameters<typeof query>[0]} values
 * @returns {string} A URL that only this page's own server answers.
 */
export function urlOf(path, values = {}) {
  return `${location.origin}${path}?${query({ ...values, instance: setup.instance })}`;
}

/**
 * Waits out an outage, which the banner explains.
 * @param {string} path
 * @param {Parameters<typeof query>[0]} values
 * @returns {Promise<any>} The server's JSON.
 */
export async function ask(path, values = {}) {
  for (;;) {
    const response = await fetch(urlOf(path, values)).catch(() => undefined);
    if (response?.ok) return response.json();
    if (response && response.status !== RESTARTED) throw new Error(await response.text());
    await pause(CHECK_INTERVAL_MS);
  }
}

/**
 * Keeps the banner true, until the server is found to have been restarted.
 * @param {() => void} onReturn Called when the same server answers again.
 */
export async function watchServer(onReturn) {
  for (;;) {
    await pause(CHECK_INTERVAL_MS);
    const signal = AbortSignal.timeout(CHECK_TIMEOUT_MS);
    const response = await fetch(urlOf("/alive"), { signal }).catch(() => undefined);
    if (response?.ok && !banner.hidden) onReturn();
    banner.hidden = Boolean(response?.ok);
    if (response?.status === RESTARTED) break;
  }
  banner.querySelector("p").textContent = "tilegate review has been restarted. This page shows the earlier comparison.";
  banner.querySelector("button").hidden = false;
}
