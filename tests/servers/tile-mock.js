// A small map, a mock of a tile server that serves it, and projects that are blessed from that server.

import { mkdirSync, mkdtempSync, readFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";

import { exits, project, rootOf, tile, tilegate } from "./kit.js";
import { serve } from "./mock.js";

/** @typedef {import("./mock.js").Request} Request */
/** @typedef {import("./mock.js").Response} Response */

/** The map: by address, zooms 0 to 3 of the world. Each tile is different, and a third are absent. */
export const TILES = new Map();
for (let z = 0; z <= 3; z++) {
  for (let x = 0; x < 2 ** z; x++) {
    for (let y = 0; y < 2 ** z; y++) if ((x + y) % 3 !== 2) TILES.set(`${z}/${x}/${y}`, tile(`${z} ${x} ${y}`));
  }
}
export const ADDRESSES = 1 + 4 + 16 + 64;
/** A tile of the map that the tests damage. It is within `NORTH_EAST`. */
export const TARGET = "3/4/2";
export const NORTH_EAST = "1,1,179,84";
export const LAYERS = [{ id: "places", fields: { name: "String" } }];

for (const [address, bytes] of TILES) {
  mkdirSync(join(project, "folder", address, ".."), { recursive: true });
  writeFileSync(join(project, "folder", `${address}.pbf`), bytes);
}
/** The root of the map, read from a folder. */
export const mapRoot = await rootOf("folder");

/** Answers as a plain server does. */
export function send(response, address) {
  if (TILES.has(address)) response.end(TILES.get(address));
  else response.writeHead(204).end();
}

/** @returns An answer that differs from the plain one for `TARGET` alone. */
export function atTarget(answer) {
  return (response, address) => (address === TARGET ? answer(response, address) : send(response, address));
}

export const changed = atTarget((response) => response.end(tile("changed")));

/**
 * Starts a tile server. A test can replace its `answer` and its `document`, the TileJSON, between runs.
 * @param {import("node:test").TestContext} context
 * @param {(response: Response, address: string, request: Request) => void} answer
 */
export async function tileServer(context, answer = send) {
  const server = { answer, asked: [] };
  const { origin, requests } = await serve(context, (request, response) => {
    const [path] = request.url.split("?");
    if (path === "/maps/places.json") {
      return response.writeHead(200, { "Content-Type": "application/json" }).end(JSON.stringify(server.document));
    }
    const [, address] = path.match(/^\/maps\/places\/(\d+\/\d+\/\d+)\.pbf$/) ?? [];
    if (!address) return response.writeHead(404).end();
    server.asked.push(address);
    server.answer(response, address, request);
  });
  const template = `${origin}/maps/places/{z}/{x}/{y}.pbf`;
  return Object.assign(server, {
    origin,
    requests,
    template,
    world: `${template} --zoom 0-3`,
    tilejson: `${origin}/maps/places.json`,
    document: { tilejson: "3.0.0", tiles: [template], minzoom: 0, maxzoom: 3, vector_layers: LAYERS },
  });
}

/** @returns A project of its own, and a way to run the binary in it. */
export function newProject() {
  const folder = mkdtempSync(join(project, "root-"));
  return { folder, run: (line, env) => tilegate(`${line} --root ${basename(folder)}`, env) };
}

/** @returns A project whose `dataset.toml` names the archive, and which has its baseline. */
export async function blessed(archive) {
  const made = newProject();
  await exits(made.run(`init ${archive}`), 0);
  await exits(made.run("bless"), 0);
  return made;
}

/** @returns {Record<string, string>} The content of each file under a folder. */
export function filesOf(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), "latin1")]));
}
