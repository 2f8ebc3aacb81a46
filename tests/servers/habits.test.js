// The habits of real tile servers, and the mistakes that are made in setting them up.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { brotliCompressSync, gzipSync } from "node:zlib";

import { exits, project, rootOf, tile, tilegate } from "./kit.js";
import { rangeHead, serve } from "./mock.js";
import { NORTH_EAST, TARGET, TILES, mapRoot } from "./tile-mock.js";
import { atTarget, blessed, changed, filesOf, newProject, send, tileServer } from "./tile-mock.js";

const KEY = "9f3KHUSHq7LmZ2xW8bT4";
const GZIP = { "Content-Encoding": "gzip" };

/** Edits the `dataset.toml` of the dataset `places`. */
function editSettings(folder, edit) {
  const path = join(folder, "corpus/places/dataset.toml");
  writeFileSync(path, edit(readFileSync(path, "utf8")));
}

/** Starts a server that sends the tile whose address `addressOf` finds in a URL, and else a document. */
async function serveBy(context, addressOf, document = () => ({})) {
  return serve(context, (request, response) => {
    const address = addressOf(request.url, request);
    if (address) send(response, address);
    else response.end(JSON.stringify(document(request)));
  });
}

test("a key in the path is neither stored nor printed, and a variable gives it back", async (context) => {
  const { origin, requests } = await serveBy(
    context,
    (url) => url.match(/(\d+\/\d+\/\d+)\.pbf/)?.[1],
    () => ({ tiles: [`/places/${KEY}/{z}/{x}/{y}.pbf`], maxzoom: 3 }),
  );
  for (const url of [`${origin}/places/${KEY}/{z}/{x}/{y}.pbf`, `${origin}/places/${KEY}.json`]) {
    const { folder, run } = newProject();
    await exits(run(`init ${url} --zoom 0-3`), 0, /started dataset places.*warning: .*\$\{TILEGATE_KEY\}/s);
    await exits(run("bless"), 2, /TILEGATE_KEY is not set/);
    await exits(run("bless", { TILEGATE_KEY: KEY }), 0);
    await exits(run(`check ${url} --format json --html ${folder}/check.html`), 0);
    await exits(run(`verify ${url} --format markdown --html ${folder}/verify.html`), 0);
    await exits(run(`check ${url} ${url} --format json --html ${folder}/usage.html`), 2);
    for (const [name, content] of Object.entries(filesOf(folder))) assert.doesNotMatch(name + content, /HUSHq/, name);
  }
  assert.ok(requests.every((request) => request.url.includes(KEY)));
});

test("a variable can be any part of a URL, and its value is not printed", async (context) => {
  const server = await tileServer(context);
  const env = { KEY: "HUSH", URL: `${server.template}?key=HUSH`, HOST: server.origin };
  for (const url of [`${server.template}?key=\${KEY}`, "${URL}", "${HOST}/maps/places/{z}/{x}/{y}.pbf?key=${KEY}"]) {
    const { run } = newProject();
    const next = (await exits(run(`init ${url} --zoom 0-3`, env), 0)).match(/tilegate (bless.*) --root/)[1];
    await exits(run(next.replaceAll("'", ""), env), 0);
    await exits(run("check", env), 0);
    await exits(run("check", { ...env, KEY: "", URL: "" }), 2, /(KEY|URL) is not set/);
  }
  assert.ok(server.requests.every((request) => request.url.endsWith("?key=HUSH")));
});

test("two datasets with a key each get a variable each", async (context) => {
  const { origin } = await serveBy(context, (url) => url.match(/(\d+\/\d+\/\d+)\.pbf/)?.[1]);
  const { run } = newProject();
  await exits(run(`init ${origin}/${KEY}/{z}/{x}/{y}.pbf --zoom 0 --dataset a`), 0, /\$\{TILEGATE_KEY\}/);
  await exits(run(`init ${origin}/${KEY}x/{z}/{x}/{y}.pbf --zoom 0 --dataset b`), 0, /warning: .*\$\{TILEGATE_KEY_B\}/);
  await exits(run("bless --dataset b", { TILEGATE_KEY: KEY }), 2, /TILEGATE_KEY_B is not set/);
});

test("no suggested command has a URL that lacks a part of the given one", async (context) => {
  const server = await tileServer(context);
  await exits(newProject().run(`bless ${server.template}?year=2024 --zoom 0`), 0, /tilegate check URL /);
  const withVariable = newProject().run(`bless ${server.template}?key=\${KEY} --zoom 0`, { KEY: "HUSH" });
  await exits(withVariable, 0, /tilegate check .*\?key=\$\{KEY\}/);
});

test("a variable cannot change the host or add a parameter, and is not stored when a server repeats it", async (context) => {
  const server = await tileServer(context);
  const env = { SECRET: "HUSH@/#&+", SHORT: "maps" };
  await rootOf(`${server.template.replace("//", "//me:${SECRET}@")}?key=\${SECRET} --zoom 0`, env);
  const [{ url, headers }] = server.requests;
  assert.equal(new URL(url, server.origin).searchParams.get("key"), env.SECRET);
  assert.equal(headers.authorization, `Basic ${btoa(`me:${env.SECRET}`)}`);

  Object.assign(server.document, { attribution: `<a href="${server.tilejson}">A</a>`, generator: `${server.origin}/?HUSH` });
  const { folder, run } = newProject();
  await exits(run(`bless ${server.origin}/\${SHORT}/places.json`, env), 0);
  assert.doesNotMatch(filesOf(folder)["corpus/places/contract.json"], /HUSH|\/maps\//);
});

test("a server cannot ask for a variable in its TileJSON", async (context) => {
  const server = await tileServer(context);
  server.document.tiles = [`${server.template}?key=\${KEY}`];
  assert.equal(await rootOf(server.tilejson, { KEY: "HUSH" }), mapRoot);
  assert.ok(!server.requests.some((request) => request.url.includes("HUSH")));
});

test("a compression that browsers cannot read is a finding, and stops every other gate", async (context) => {
  const gzip = gzipSync(TILES.get(TARGET));
  const declared = atTarget((response) => response.writeHead(200, GZIP).end(gzip));
  const server = await tileServer(context, declared);
  const production = await tileServer(context);
  const { run } = await blessed(server.world);
  await exits(run("verify"), 0);
  for (const [says, answer] of [
    [/no Content-Encoding/, (response) => response.end(gzip)],
    [/gzip inside the gzip/, (response) => response.writeHead(200, GZIP).end(gzipSync(gzip))],
    [/gzip inside the brotli/, (response) => response.writeHead(200, { "Content-Encoding": "br" }).end(brotliCompressSync(gzip))],
    // This is how martin sends a composite of two sources.
    [/second gzip stream/, (response) => response.writeHead(200, GZIP).end(Buffer.concat([gzip, gzip]))],
  ]) {
    server.answer = atTarget(answer);
    assert.match(await exits(run("verify"), 1, says), /compression +error +3 +1\b/);
    for (const line of ["check", "drift", "bless --rotate", "digest", `regress --against ${production.template}`]) {
      await exits(run(line), 2, new RegExp(`${TARGET}.*${says.source}`));
    }
  }
  server.answer = declared;
  await exits(run("check"), 0);
});

test("a server that names or redirects to the other side's tiles is not compared with them", async (context) => {
  const production = await tileServer(context);
  const staging = await tileServer(context, changed);
  const host = new URL(production.origin).host;
  const regress = (old = production.tilejson) => tilegate(`regress ${staging.tilejson} --against ${old}`);
  const refusal = new RegExp(`${host}.*compared with themselves`);
  await exits(regress(), 1);
  for (const tiles of ["", "?access_token=HUSH", "?v=17"].map((query) => production.template + query)) {
    staging.document.tiles = [tiles];
    await exits(regress(), 2, refusal);
    await exits(regress(production.template), 2, refusal);
  }
  staging.document.tiles = [staging.template];
  staging.answer = (response, address) => {
    response.writeHead(307, { Location: `${production.origin}/maps/places/${address}.pbf` }).end();
  };
  await exits(regress(), 2, refusal);

  const { run } = await blessed(staging.tilejson);
  await exits(run("check"), 0, new RegExp(`^pass: .*whose tiles come from http://${host}`));
  await exits(run("verify"), 0, new RegExp(`warning: .*${host}`));
});

test("a list of the other side's mirrors is refused in any order", async (context) => {
  const [production, staging, first, second] = await Promise.all([1, 2, 3, 4].map(() => tileServer(context)));
  production.document.tiles = [first.template, second.template];
  staging.document.tiles = [second.template, first.template];
  await exits(tilegate(`regress ${staging.tilejson} --against ${production.tilejson}`), 2, /themselves/);
  await exits(tilegate(`regress ${first.world} --against ${second.template}`), 0);
});

test("two versions on one host are compared, and so is a server that is plainly given twice", async (context) => {
  const cdn = await tileServer(context, (response, address, request) => {
    (request.url.endsWith("v=2") ? changed : send)(response, address);
  });
  const [old, next] = [await tileServer(context), await tileServer(context)];
  old.document.tiles = [`${cdn.template}?v=1`];
  next.document.tiles = [`${cdn.template}?v=2`];
  await exits(tilegate(`regress ${next.tilejson} --against ${old.tilejson}`), 1, /3\/4\/2/);
  await exits(tilegate(`regress ${old.tilejson} --against ${old.tilejson}`), 0);
  await exits(tilegate(`regress ${cdn.tilejson} --against ${cdn.template}`), 0);
  next.document.tiles = [`${cdn.template}?v=3`];
  await exits(tilegate(`regress ${next.tilejson} --against ${old.tilejson}`), 0);
  await exits(tilegate(`regress ${cdn.template}?design=a --against ${cdn.template}?design=b --zoom 3`), 0);
});

/** Starts a server whose TileJSON declares only a part of the map. */
async function smallServer(context) {
  const server = await tileServer(context);
  Object.assign(server.document, { minzoom: 1, bounds: NORTH_EAST.split(",").map(Number) });
  return server;
}

test("an area that came from TileJSON grows with it, and stays grown after a rotation", async (context) => {
  for (const [wider, tileThere] of [[{ bounds: [-179, 1, 179, 84] }, "3/0/1"], [{ minzoom: 0 }, "0/0/0"]]) {
    const server = await smallServer(context);
    const narrow = server.document;
    const { run } = await blessed(server.tilejson);
    server.document = { ...narrow, ...wider };
    await exits(run("check"), 1, /added/);
    await exits(run("bless --rotate"), 0);
    await exits(run("check"), 0);
    server.answer = (response, address) => (address === tileThere ? response.end(tile("new")) : send(response, address));
    await exits(run("check"), 1, new RegExp(`changed ${tileThere.replaceAll("/", " ")}`));
    Object.assign(server, { answer: send, document: narrow });
    await exits(run("check"), wider.bounds ? 2 : 1, /exclude tile|removed 0 0 0/);
  }
});

test("a deeper zoom needs a rotation, and is checked from then on", async (context) => {
  const server = await tileServer(context);
  server.document.maxzoom = 2;
  const { run } = await blessed(server.tilejson);
  server.document.maxzoom = 3;
  await exits(run("check"), 2, /max_zoom/);
  await exits(run("bless --rotate --dataset places"), 0, /added/);
  server.answer = changed;
  await exits(run("check"), 1, /changed 3 4 2/);
});

test("an area that the user chose does not grow, even if it was all that the server had", async (context) => {
  const server = await smallServer(context);
  const { run } = await blessed(`${server.tilejson} --bbox ${NORTH_EAST} --zoom 1-3`);
  Object.assign(server.document, { minzoom: 0, bounds: [-179, -84, 179, 84] });
  await exits(run("check"), 0, /^pass: .* tiles at zoom 1-3 in 1,1,179,84.*warning.*bounds/s);
});

test("under --against, an area grows with either server", async (context) => {
  const [production, staging] = [await smallServer(context), await smallServer(context)];
  const { run } = await blessed(staging.tilejson);
  production.document.bounds = [-179, 1, 179, 84];
  staging.answer = (response, address) => send(response, address === "3/0/1" ? "none" : address);
  await exits(run(`regress --against ${production.tilejson}`), 1, /3\/0\/1/);
});

test("bounds that wrap the antimeridian are refused, since MapLibre shows the opposite region", async (context) => {
  const server = await tileServer(context);
  server.document.bounds = [170, -20, -170, -10];
  for (const command of ["verify", "init"]) {
    await exits(newProject().run(`${command} ${server.tilejson}`), 2, /opposite region, from -170 to 170/);
  }
  await exits(tilegate(`digest ${server.template} --zoom 3 --bbox 170,-20,-170,-10`), 0, /root/);
  assert.deepEqual(server.asked.sort(), ["3/0/4", "3/7/4"]);
});

test("TileJSON that lists no layers, as for martin's functions, passes verify, and a broken list does not", async (context) => {
  const server = await tileServer(context);
  for (const layers of [undefined, null, []]) {
    server.document.vector_layers = layers;
    await exits(tilegate(`verify ${server.tilejson}`), 0, /note: .*lists no vector_layers/);
  }
  server.document.vector_layers = [{ name: "places" }];
  await exits(tilegate(`verify ${server.tilejson}`), 1, /metadata/);
});

for (const status of [400, 403]) {
  test(`${status} means an absent tile only when the user says so, and the error says how`, async (context) => {
    const fail = (response) => response.writeHead(status).end("<Error/>");
    const answer = (response, address) => (TILES.has(address) ? send(response, address) : fail(response));
    const server = await tileServer(context, answer);
    const { folder, run } = newProject();
    await exits(run(`init ${server.world}`), 4, new RegExp(`--absent-status ${status}.*absent_status = ${status}`));
    assert.equal(await rootOf(`${server.world} --absent-status ${status}`), mapRoot);
    await exits(run(`init ${server.world} --absent-status ${status}`), 0);
    await exits(run("bless"), 0);
    await exits(run("check"), 0);

    server.answer = (response, address) => answer(response, address === TARGET ? "none" : address);
    await exits(run("check"), 1, /removed 3 4 2/);
    server.answer = fail;
    await exits(run("bless --rotate"), 2, /no tile.*a wrong key/s);
    editSettings(folder, (text) => text.replace(/absent_status.*/, "absent_status = 200"));
    await exits(run("check"), 2, /dataset\.toml.*400 to 599/s);
  });
}

test("an ArcGIS service gives its tiles from below its own URL, with its token", async (context) => {
  let fullExtent;
  const service = "/arcgis/rest/services/World/VectorTileServer";
  const { origin } = await serve(context, (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://any");
    const [, z, y, x] = pathname.match(`^${service}/tile/(\\d+)/(\\d+)/(\\d+).pbf$`) ?? [];
    if (searchParams.get("token") !== "HUSH") response.writeHead(499).end();
    else if (z) send(response, `${z}/${x}/${y}`);
    else if (searchParams.get("f") !== "json") response.end("<html>");
    else response.end(JSON.stringify({ tiles: ["tile/{z}/{y}/{x}.pbf"], minLOD: 0, maxLOD: 3, maxzoom: 22, fullExtent }));
  });
  for (const end of ["?token=HUSH", "/?token=HUSH", "?f=json&token=HUSH"]) {
    assert.equal(await rootOf(origin + service + end), mapRoot);
  }
  fullExtent = { xmin: 1e5, ymin: 1e5, xmax: 1.99e7, ymax: 1.88e7, spatialReference: { wkid: 102100 } };
  const inNorthEast = await rootOf(`${(await tileServer(context)).world} --bbox ${NORTH_EAST}`);
  assert.equal(await rootOf(`${origin}${service}?token=HUSH`), inNorthEast);
});

test("MLT is known by its Content-Type alone, and a server that mixes formats is refused", async (context) => {
  // The layer `places` with one point, as `encodeTile` of `@maplibre/mlt` writes it.
  const mlt = Buffer.from("180106706c6163657380200104023002010100130202020202", "hex");
  const sendMlt = (type) => (response) => response.writeHead(200, { "Content-Type": type }).end(mlt);
  const server = await tileServer(context);
  for (const type of ["application/vnd.maplibre-tile", "application/vnd.maplibre-vector-tile"]) {
    server.answer = sendMlt(type);
    await exits(tilegate(`inspect ${server.template} ${TARGET}`), 0, /places .* 1 point/);
  }
  server.answer = atTarget(sendMlt("application/vnd.maplibre-tile"));
  await exits(tilegate(`digest ${server.world}`), 2, /sent as (MLT|MVT), and other tiles as/);
});

test("a password on a TileJSON URL serves for tiles on its own host, and on no other", async (context) => {
  const [server, other] = [await tileServer(context), await tileServer(context)];
  const url = server.tilejson.replace("//", "//mapper:HUSH%2F@");
  await rootOf(url);
  assert.ok(server.requests.every(({ headers }) => headers.authorization === `Basic ${btoa("mapper:HUSH/")}`));
  server.document.tiles = [other.template];
  await rootOf(url);
  assert.ok(other.requests.every(({ headers }) => !headers.authorization));
});

test("every placeholder is filled in as MapLibre fills it in", async (context) => {
  const byPrefix = await serveBy(context, (url) => {
    const [, prefix, z, x, y] = url.match(/^\/(\w\w)\/(\d)\/(\d)\/(\d)\.pbf$/);
    return prefix === x + y ? `${z}/${x}/${y}` : "none";
  });
  assert.equal(await rootOf(`${byPrefix.origin}/{prefix}/{z}/{x}/{y}{ratio}.pbf --zoom 0-3`), mapRoot);
  const byQuadkey = await serveBy(context, (url) => {
    const digits = [...url.slice("/q".length)];
    const number = (bit) => parseInt(`0${digits.map((digit) => (digit >> bit) & 1).join("")}`, 2);
    return `${digits.length}/${number(0)}/${number(1)}`;
  });
  assert.equal(await rootOf(`${byQuadkey.origin}/q{quadkey} --zoom 0-3`), mapRoot);
});

test("TILEGATE_HEADERS go with the requests for PMTiles, to the named host only", async (context) => {
  await exits(tilegate("mutate folder -o map.pmtiles --op regzip"), 0);
  const file = readFileSync(join(project, "map.pmtiles"));
  const { origin, requests } = await serve(context, (request, response) => {
    if (request.headers.authorization) response.end(rangeHead(request, response, file));
    else response.writeHead(401).end();
  });
  const env = { TILEGATE_HEADERS: "Authorization: Bearer HUSH" };
  await exits(tilegate(`digest ${origin}/map.pmtiles`), 4, /TILEGATE_HEADERS/);
  assert.equal(await rootOf(`${origin}/map.pmtiles`, env), mapRoot);
  const moved = await serve(context, (_, response) => response.writeHead(302, { Location: `${origin}/map.pmtiles` }).end());
  await exits(tilegate(`digest ${moved.origin}/map.pmtiles`, env), 4);
  assert.equal(requests.at(-1).headers.authorization, undefined);
});

test("every command that reads a whole archive takes a server's area", async (context) => {
  const server = await tileServer(context);
  const area = `${server.template} --zoom 2-3 --bbox ${NORTH_EAST}`;
  const lines = ["digest", "rings", "calibrate", "mutate -o area.pmtiles --op regzip", `zoom-overlay --detail-zoom 3`];
  for (const line of lines) {
    server.asked = [];
    const { output } = await newProject().run(`${line} ${area}${line.startsWith("zoom-") ? " 2/2/1" : ""}`);
    assert.equal(server.asked.length, 4 + 16, `${line}: ${output}`);
  }
});
