// Fetching a tile server's tiles, on a mock that shows what real servers will not show on demand.

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";

import { exits, field, project, rootOf, tilegate } from "./kit.js";
import { serve } from "./mock.js";
import { prints, start } from "./processes.js";
import { ADDRESSES, LAYERS, NORTH_EAST, TARGET, TILES, mapRoot } from "./tile-mock.js";
import { atTarget, blessed, changed, filesOf, newProject, send, tileServer } from "./tile-mock.js";

for (const form of ["template", "tilejson"]) {
  const area = form === "template" ? " --zoom 0-3" : "";

  test(`every command takes a ${form}, and passes the same tiles but not a changed one`, async (context) => {
    const production = await tileServer(context);
    const staging = await tileServer(context);
    const { run } = await blessed(staging[form] + area);
    const regress = `regress ${staging[form]} --against ${production[form]}${area}`;
    for (const line of ["check", "check --all", "drift", `check --against ${production[form]}`]) {
      await exits(run(line), 0);
    }
    await exits(tilegate(regress), 0);
    await exits(run("verify"), 0);
    await exits(run("inspect"), 0, /places/);
    await exits(run(`inspect ${staging[form]} ${TARGET}`), 0, /places/);

    staging.answer = changed;
    await exits(run("check"), 1, /changed 3 4 2/);
    await exits(run(`check --against ${production[form]}`), 1, /3\/4\/2/);
    await exits(tilegate(regress), 1, /3\/4\/2/);
    await exits(run("bless --rotate"), 0);
    await exits(run("check"), 0);

    staging.answer = (response, address) => send(response, address.startsWith("3/") ? "none" : address);
    await exits(run("drift"), 1);
  });

  test(`review takes a ${form} on both sides`, async (context) => {
    const production = await tileServer(context);
    const staging = await tileServer(context, changed);
    const args = `review ${staging[form]} --against ${production[form]}${area} --no-cache`.split(" ");
    const review = start(context, process.env.TILEGATE, args, { cwd: project });
    const page = await fetch(await prints(review, /http:\/\/127\.0\.0\.1:\d+\/$/m));
    assert.equal(page.status, 200);
    assert.deepEqual([staging.asked.length, production.asked.length], [ADDRESSES, ADDRESSES]);
  });

  test(`a ${form} gives the root of the same tiles in a folder, and each is asked for once`, async (context) => {
    const server = await tileServer(context);
    assert.equal(await rootOf(server[form] + area), mapRoot);
    assert.deepEqual([server.asked.length, new Set(server.asked).size], [ADDRESSES, ADDRESSES]);
  });
}

test("a failing check asks for each tile once", async (context) => {
  const server = await tileServer(context);
  const { run } = await blessed(server.world);
  Object.assign(server, { answer: changed, asked: [] });
  await exits(run("check"), 1);
  assert.equal(server.asked.length, ADDRESSES);
});

test("a tile that vanishes, appears or is emptied is a mismatch", async (context) => {
  const server = await tileServer(context);
  const { run } = await blessed(server.world);
  for (const answer of [
    atTarget((response) => response.writeHead(404).end()),
    atTarget((response) => response.end()),
    atTarget((response) => response.end(field(3, [0x78, 2], field(1, "places")))),
    (response, address) => send(response, address === "3/1/1" ? TARGET : address),
  ]) {
    server.answer = answer;
    await exits(run("check"), 1);
  }
});

test("rows are counted from the south with {-y}, and with TileJSON's scheme tms", async (context) => {
  const server = await tileServer(context, (response, address) => {
    const [z, x, y] = address.split("/");
    send(response, `${z}/${x}/${2 ** z - 1 - y}`);
  });
  assert.notEqual(await rootOf(server.world), mapRoot);
  assert.equal(await rootOf(server.world.replace("{y}", "{-y}")), mapRoot);
  server.document.scheme = "tms";
  assert.equal(await rootOf(server.tilejson), mapRoot);
});

test("TileJSON's relative URLs start at the document, wherever a redirect found it", async (context) => {
  const server = await tileServer(context);
  const moved = await serve(context, (_, response) => response.writeHead(302, { Location: server.tilejson }).end());
  for (const start of ["places", "./places", "../maps/places", "/maps/places", `${server.origin.slice(5)}/maps/places`]) {
    server.document.tiles = [`${start}/{z}/{x}/{y}.pbf`];
    assert.equal(await rootOf(server.tilejson), mapRoot, start);
    assert.equal(await rootOf(`${moved.origin}/elsewhere/tiles.json`), mapRoot, start);
  }
});

test("TileJSON is known by its content, as martin's has no extension", async (context) => {
  const server = await tileServer(context);
  const catalog = await serve(context, (_, response) => {
    response.writeHead(200, { "Content-Type": "application/json", "Content-Encoding": "gzip" });
    response.end(gzipSync(JSON.stringify(server.document)));
  });
  assert.equal(await rootOf(`${catalog.origin}/places`), mapRoot);
});

test("TileJSON's vector_layers are held against the tiles", async (context) => {
  const server = await tileServer(context);
  const undeclared = /places.*vector_layers|vector_layers.*places/;
  assert.doesNotMatch((await tilegate(`verify ${server.tilejson}`)).output, undeclared);
  server.document.vector_layers = [{ id: "roads", fields: {} }];
  assert.match((await tilegate(`verify ${server.tilejson}`)).output, undeclared);
});

test("TileJSON that now hides tiles from clients does not pass", async (context) => {
  const server = await tileServer(context);
  const { run } = await blessed(server.tilejson);
  const document = server.document;
  for (const narrower of [{ maxzoom: 2 }, { minzoom: 2 }, { bounds: [1, 1, 179, 84] }, { bounds: [7, 47, 9, 46] }]) {
    server.document = { ...document, ...narrower };
    await exits(run("check"), 2, /zoom|bounds/);
  }
  server.document = { ...document, description: "reworded" };
  await exits(run("check"), 0);
});

test("under --against, tiles that only the old TileJSON offers count as lost", async (context) => {
  const production = await tileServer(context);
  const staging = await tileServer(context, (response, address) => send(response, address < "3" ? address : "none"));
  staging.document.maxzoom = 2;
  const { code, output } = await tilegate(`regress ${staging.tilejson} --against ${production.tilejson}`);
  assert.ok(code === 1 || code === 2, output);
});

test("under --against, both servers are fetched over one area", async (context) => {
  const production = await tileServer(context);
  const staging = await tileServer(context);
  await exits(tilegate(`regress ${staging.template} --against ${production.tilejson}`), 0);
  await exits(tilegate(`regress ${staging.tilejson} --against ${production.template}`), 0);

  production.document.bounds = NORTH_EAST.split(",").map(Number);
  production.asked = [];
  staging.asked = [];
  await tilegate(`regress ${staging.tilejson} --against ${production.tilejson}`);
  assert.deepEqual(staging.asked.sort(), production.asked.sort());
});

test("a file under --against is held to the area of the dataset's server", async (context) => {
  const server = await tileServer(context);
  const { run } = await blessed(`${server.world} --bbox ${NORTH_EAST}`);
  await exits(run("regress --against folder"), 0);
  server.answer = changed;
  await exits(run("regress --against folder"), 1, /in 1 of 16 tiles/);
});

test("regress of one tile that vanished is a difference", async (context) => {
  const production = await tileServer(context);
  const staging = await tileServer(context, atTarget((response) => send(response, "none")));
  await exits(tilegate(`regress ${staging.template} --against ${production.template} --tile ${TARGET}`), 1);
  assert.deepEqual(staging.asked, [TARGET]);
});

test("TileJSON with no usable tiles is refused", async (context) => {
  const server = await tileServer(context);
  const document = server.document;
  for (const broken of [{ tiles: [] }, { tiles: ["places.pbf"] }, { tiles: ["file:///{z}/{x}/{y}"] }, { scheme: "wms" }]) {
    server.document = { ...document, ...broken };
    await exits(tilegate(`inspect ${server.tilejson}`), 2, /places\.json/);
  }
  assert.deepEqual(server.asked, []);
});

test("boxes choose the tiles, and a tile in two is asked for once", async (context) => {
  const server = await tileServer(context);
  await rootOf(`${server.template} --zoom 2-3 --bbox 1,1,50,30 --bbox 2,2,3,3 --bbox=-179,-84,-178,-83`);
  assert.deepEqual(server.asked.sort(), ["2/0/3", "2/2/1", "3/0/7", "3/4/3", "3/5/3"]);
});

test("the area is part of the contract", async (context) => {
  const server = await tileServer(context);
  const { folder, run } = await blessed(`${server.world} --bbox ${NORTH_EAST}`);
  const settings = join(folder, "corpus/places/dataset.toml");
  assert.match(readFileSync(settings, "utf8"), /^zoom = "0-3"$/m);
  server.answer = (response, address) => send(response, address === "3/0/7" ? TARGET : address);
  await exits(run("check"), 0);

  server.answer = changed;
  await exits(run("check --zoom 0-2"), 2, /archive\.area/);
  await exits(run("check --bbox 100,1,179,84"), 2, /archive\.area/);
  writeFileSync(settings, "");
  await exits(run(`check ${server.template}`), 1, /changed 3 4 2/);
});

test("a template with no zoom, and a bad area, are refused before any request", async (context) => {
  const server = await tileServer(context);
  await exits(tilegate(`inspect ${server.template}`), 2, /--zoom/);
  await exits(tilegate(`inspect ${server.template} --zoom 3-1`), 2, /zoom/);
  await exits(tilegate(`inspect ${server.world} --bbox 1,50,2,40`), 2, /bbox/);
  await exits(tilegate(`inspect ${server.world} --connections 0`), 2, /connections/);
  await exits(tilegate(`inspect ${server.world.replace("{y}", "0")}`), 2, /\{y\}/);
  assert.equal(server.requests.length, 0);
});

test("more than --max-tiles is refused before any tile is asked for", async (context) => {
  const server = await tileServer(context);
  await exits(tilegate(`inspect ${server.world} --max-tiles ${ADDRESSES - 1}`), 2, /84 tiles.*--max-tiles/s);
  await exits(tilegate(`inspect ${server.tilejson} --max-tiles ${ADDRESSES - 1}`), 2, /--max-tiles/);
  await exits(tilegate(`inspect ${server.template} --zoom 0-9`), 2, /--max-tiles/);
  await exits(tilegate(`inspect ${server.template} --zoom 0-26`), 2, /--max-tiles/);
  assert.deepEqual(server.asked, []);
  assert.equal(await rootOf(`${server.world} --max-tiles ${ADDRESSES}`), mapRoot);
});

const NO_TILE = {
  "204, as martin says it": (response) => response.writeHead(204).end(),
  "an empty 200, as pg_tileserv says it": (response) => response.end(),
  "404 with a sentence, as tegola says it outside a map's bounds or zooms": (response) =>
    response.writeHead(404, { "Content-Type": "text/plain" }).end("the map has nothing here\n"),
  "gzip of nothing, as tegola says it of an empty query": (response) =>
    response.writeHead(200, { "Content-Encoding": "gzip" }).end(gzipSync("")),
  "an empty body that claims to be gzip": (response) => response.writeHead(200, { "Content-Encoding": "gzip" }).end(),
  "404 with plain text that claims to be gzip": (response) =>
    response.writeHead(404, { "Content-Encoding": "gzip" }).end("not found"),
};
for (const [way, noTile] of Object.entries(NO_TILE)) {
  test(`a tile is absent, and a server with nothing else is refused, on ${way}`, async (context) => {
    const server = await tileServer(context, (response, address) => {
      return TILES.has(address) ? send(response, address) : noTile(response);
    });
    assert.equal(await rootOf(server.world), mapRoot);
    assert.equal(server.asked.length, ADDRESSES);

    server.answer = noTile;
    const { folder, run } = newProject();
    await exits(run(`bless ${server.world}`), 2, /no tile/);
    assert.deepEqual(filesOf(folder), {});
  });
}

/** @returns {Buffer} A Zstandard frame of one raw block. Node 20 cannot write one. */
function zstd(bytes) {
  const head = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0xa0, 0, 0, 0, 0, 0, 0, 0]);
  head.writeUInt32LE(bytes.length, 5);
  head.writeUIntLE((bytes.length << 3) | 1, 9, 3);
  return Buffer.concat([head, bytes]);
}

for (const [encoding, encode] of Object.entries({ gzip: gzipSync, deflate: deflateSync, br: brotliCompressSync, zstd })) {
  test(`${encoding} gives the same root, though small tiles are sent plain`, async (context) => {
    const server = await tileServer(context, (response, address) => {
      if (!TILES.has(address) || TILES.get(address).length < 850) return send(response, address);
      response.writeHead(200, { "Content-Encoding": encoding }).end(encode(TILES.get(address)));
    });
    assert.equal(await rootOf(server.world), mapRoot);
  });
}

const PAGE = "<!doctype html><title>Sign in</title>";
const NOT_A_TILE = [
  { name: "500", status: 500, body: "the query failed" },
  { name: "500 with no body", status: 500, body: "" },
  { name: "403 with no body", status: 403, body: "" },
  { name: "202 with no body", status: 202, body: "" },
  { name: "304 that nobody asked for", status: 304, body: "" },
  { name: "an HTML page", status: 200, headers: { "Content-Type": "text/html" }, body: PAGE },
  { name: "an HTML page that claims to be a tile", status: 200, headers: { "Content-Type": "application/x-protobuf" }, body: PAGE },
  { name: "an error in JSON", status: 200, body: '{"error": "too many clients"}' },
  { name: "gzip that is cut short", status: 200, headers: { "Content-Encoding": "gzip" }, body: gzipSync(TILES.get(TARGET)).subarray(0, 12) },
];

// Each waits out its retries, so they run side by side.
test("what is not a tile is asked for again, and then there is no verdict", { concurrency: true }, async (context) => {
  const cases = NOT_A_TILE.map(({ name, status, headers, body }) =>
    context.test(name, async (context) => {
      const fail = (response) => response.writeHead(status, headers).end(body);
      const server = await tileServer(context, atTarget(fail));
      const tries = () => server.asked.filter((address) => address === TARGET).length;
      await exits(tilegate(`inspect ${server.world}`), 4, new RegExp(`${TARGET}.*\\b${status}\\b`));
      assert.ok(tries() > 1, `${tries()} try`);

      server.asked = [];
      server.answer = atTarget((response) => (tries() === 1 ? fail(response) : send(response, TARGET)));
      assert.equal(await rootOf(server.world), mapRoot);
    }),
  );
  await Promise.all(cases);
});

test("a body that breaks off before its first byte is not an absent tile", async (context) => {
  for (const headers of [{ "Content-Length": 900 }, { "Transfer-Encoding": "chunked" }]) {
    let tries = 0;
    const breakOnce = (response) => {
      if (tries++ > 0) return send(response, TARGET);
      response.writeHead(200, headers).flushHeaders();
      response.socket.end();
    };
    assert.equal(await rootOf((await tileServer(context, atTarget(breakOnce))).world), mapRoot);
  }
});

test("a tile that never comes ends the run within the timeout's tries", async (context) => {
  const server = await tileServer(context, atTarget(() => {}));
  await exits(tilegate(`inspect ${server.world}`, { TILEGATE_TIMEOUT: "1" }), 4, new RegExp(TARGET));
});

test("Retry-After is waited for, by the other requests too", async (context) => {
  let opens;
  let early = 0;
  const server = await tileServer(context, (response, address) => {
    opens ??= performance.now() + 1900;
    if (performance.now() >= opens) return send(response, address);
    early++;
    response.writeHead(429, { "Retry-After": "2" }).end();
  });
  assert.equal(await rootOf(`${server.world} --connections 4`), mapRoot);
  assert.ok(early <= 4, `${early} requests came early`);
});

for (const [flag, limit] of [["", 8], [" --connections 1", 1], [" --connections 3", 3]]) {
  test(`with ${flag.trim() || "no flag"}, requests run ${limit} at a time, on connections that are reused`, async (context) => {
    const sockets = new Set();
    let open = 0;
    let most = 0;
    const server = await tileServer(context, async (response, address, request) => {
      sockets.add(request.socket);
      most = Math.max(most, ++open);
      await sleep(5 * limit);
      open--;
      if (TILES.has(address)) send(response, address);
      else response.writeHead(404).end("not found ".repeat(20));
    });
    assert.equal(await rootOf(server.world + flag), mapRoot);
    assert.equal(most, limit);
    // A request can start just before the last one's connection is back in the pool.
    assert.ok(sockets.size <= 2 * limit, `${sockets.size} connections`);
  });
}

const SECRET_HEADERS = { TILEGATE_HEADERS: "Authorization: Bearer HUSH-1\nX-Api-Key: HUSH-2:3\n" };
const hasSecret = (request) => /HUSH/.test(request.url + request.rawHeaders);

test("TILEGATE_HEADERS go with every request to the named host", async (context) => {
  const server = await tileServer(context);
  await rootOf(server.world, SECRET_HEADERS);
  await rootOf(server.tilejson, SECRET_HEADERS);
  for (const { headers } of server.requests) {
    assert.deepEqual([headers.authorization, headers["x-api-key"]], ["Bearer HUSH-1", "HUSH-2:3"]);
  }
});

test("neither headers nor the query follow a redirect or TileJSON to another host", async (context) => {
  const other = await tileServer(context);
  const named = await tileServer(context, (response, address) => {
    response.writeHead(307, { Location: `${other.origin}/maps/places/${address}.pbf` }).end();
  });
  named.document.tiles = [other.template];
  const moved = await serve(context, (_, response) => response.writeHead(302, { Location: other.tilejson }).end());
  for (const archive of [`${named.template}?key=HUSH --zoom 0-3`, `${named.tilejson}?key=HUSH`, `${moved.origin}/a.json`]) {
    assert.equal(await rootOf(archive, SECRET_HEADERS), mapRoot);
    assert.deepEqual(other.requests.filter(hasSecret).map((request) => request.rawHeaders).slice(0, 1), [], archive);
  }
  assert.ok(named.requests.every(hasSecret));
});

test("a bad line of TILEGATE_HEADERS is refused, and not printed", async (context) => {
  const server = await tileServer(context);
  await exits(tilegate(`inspect ${server.world}`, { TILEGATE_HEADERS: "Bearer HUSH" }), 2, /TILEGATE_HEADERS/);
});

test("a query is sent, and no query, password or header is stored or printed", async (context) => {
  const server = await tileServer(context);
  server.document.tiles = [`${server.template}?key=HUSH%2F`];
  // tegola lists URLs for each layer too.
  server.document.vector_layers = [{ ...LAYERS[0], tiles: server.document.tiles }];
  const withPassword = server.template.replace("//", "//mapper:HUSH-@");
  for (const url of [`${server.template}?key=HUSH%2F`, `${server.tilejson}?key=HUSH%2F`, `${withPassword}?key=HUSH%2F`]) {
    const { folder, run } = newProject();
    const says = (line, code, pattern) => exits(run(line, SECRET_HEADERS), code, pattern);
    server.answer = send;
    await says(`init ${url} --zoom 0-3`, 0, /warning.*query/);
    await says(`bless ${url}`, 0);
    await says(`inspect ${url} --format json`, 0);
    server.answer = changed;
    await says(`check ${url} --format json --html ${folder}/check.html`, 1);
    await says(`check ${url} --format markdown`, 1);
    await says(`regress ${url} --against folder --html ${folder}/regress.html`, 1);
    server.answer = (response, _, request) => response.writeHead(500).end(`${request.url} ${request.rawHeaders}`);
    await exits(run(`check ${url} --html ${folder}/failed.html`, { ...SECRET_HEADERS, TILEGATE_TIMEOUT: "1" }), 4);
    for (const [name, content] of Object.entries(filesOf(folder))) assert.doesNotMatch(content, /HUSH[-%]/, name);
  }
  assert.ok(server.requests.every((request) => request.url.endsWith("?key=HUSH%2F")));
});

test("a failed or interrupted run leaves no temporary file, and changes no baseline", async (context) => {
  const server = await tileServer(context);
  const { folder, run } = await blessed(server.world);
  const baseline = filesOf(folder);
  const env = { TMPDIR: mkdtempSync(join(project, "temporary-")) };
  const leavesNothing = () => {
    assert.deepEqual(readdirSync(env.TMPDIR), []);
    assert.deepEqual(filesOf(folder), baseline);
  };

  server.answer = atTarget((response) => response.writeHead(500).end());
  await exits(run("bless --rotate", { ...env, TILEGATE_TIMEOUT: "1" }), 4);
  leavesNothing();

  for (const signal of ["SIGINT", "SIGTERM", "SIGKILL"]) {
    const bless = start(context, process.env.TILEGATE, ["bless", "--rotate", "--no-cache"], { cwd: folder, env });
    server.answer = atTarget(() => bless.process.kill(signal));
    await bless.ended;
    assert.ok(bless.process.killed && bless.process.exitCode !== 0, bless.output);
    leavesNothing();
  }

  server.answer = send;
  await exits(run("check", env), 0);
  leavesNothing();
});
