// Sends requests to `tilegate review`, and shows a banner when it has stopped or has been restarted.

import { pause, query } from "./support.js";

const CHECK_INTERVAL_MS = 1500;
const CHECK_TIMEOUT_MS = 3000;
/** The HTTP status with which a server refuses requests from the page of an earlier server process. */
export const RESTARTED = 409;

const banner = document.querySelector("#outage");

/** The settings that this page's server sent when the page was loaded. */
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
 * Requests JSON from the server. While the server is down, this keeps retrying, and the banner tells the user why.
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
 * Shows the banner whenever the server does not answer. It stops checking once the server has been restarted.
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
