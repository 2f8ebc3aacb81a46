// Servers that fail, stall, or change the file under a run.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { before, test } from "node:test";

import { exits, prepare, tilegate, www } from "./kit.js";
import { rangeHead, serve } from "./mock.js";

/** @type {Buffer} */
let file;

before(async () => {
  await prepare();
  file = readFileSync(join(www, "old.pmtiles"));
});

const url = (server) => `${server.origin}/old.pmtiles?Signature=HUSH`;

test("errors and bodies that break off are tried again", async (t) => {
  const server = await serve(t, (request, response, number) => {
    if (number % 7 === 0) return response.writeHead(503).end();
    if (number % 7 === 2) return response.destroy();
    const body = rangeHead(request, response, file);
    if (number % 7 === 4) response.write(body.subarray(0, body.length >> 1), () => response.destroy());
    else response.end(body);
  });
  await exits(tilegate(`check ${url(server)}`), 0);
  assert.ok(server.requests.slice(2).every((request) => request.headers["if-match"] === '"1"'));
});

test("a server that goes on failing is no verdict, and its answer is not printed", async (t) => {
  const server = await serve(t, (request, response) => response.writeHead(500).end(request.url));
  await exits(tilegate(`check ${url(server)}`, { TILEGATE_TIMEOUT: "0.5" }), 4, /answered 500 Internal Server Error/);
});

test("a server that stalls times out, before the head or in the body", async (t) => {
  const silent = await serve(t, () => {});
  const halting = await serve(t, (request, response, number) => {
    const body = rangeHead(request, response, file);
    if (number < 8) response.end(body);
    else response.write(body.subarray(0, 1));
  });
  for (const server of [silent, halting]) {
    await exits(tilegate(`check ${url(server)}`, { TILEGATE_TIMEOUT: "0.5" }), 4, /timed out/);
  }
});

test("a file that changes during a run is no verdict, however the server tells of it", async (t) => {
  const withHeaders = (headers) => (request, response) => response.end(rangeHead(request, response, file, headers));
  const withStatus = (status) => (request, response) => response.writeHead(status).end();
  const dated = (day) => withHeaders({ "Last-Modified": new Date(2020, 0, day).toUTCString() });
  const grown = (request, response) => response.end(rangeHead(request, response, Buffer.concat([file, file]), {}));
  for (const { first, then } of [
    { first: withHeaders({ ETag: '"1"' }), then: withStatus(412) },
    { first: withHeaders({ ETag: '"1"' }), then: withStatus(404) },
    { first: withHeaders({ ETag: '"1"' }), then: withHeaders({ ETag: '"2"' }) },
    { first: withHeaders({ ETag: 'W/"1"' }), then: withHeaders({ ETag: 'W/"2"' }) },
    { first: dated(1), then: dated(2) },
    { first: withHeaders({}), then: grown },
  ]) {
    for (const command of ["check", "verify"]) {
      const server = await serve(t, (request, response, number) => (number < 8 ? first : then)(request, response));
      await exits(tilegate(`${command} ${url(server)}`), 4, /changed while it was being read/);
    }
  }
});

test("a weak ETag is not sent back, and a server with no validator gets a warning", async (t) => {
  const answering = (headers) => (request, response) => response.end(rangeHead(request, response, file, headers));
  const weak = await serve(t, answering({ ETag: 'W/"1"' }));
  assert.doesNotMatch(await exits(tilegate(`check ${url(weak)}`), 0), /neither ETag/);
  assert.ok(weak.requests.every((request) => !request.headers["if-match"]));
  await exits(tilegate(`check ${url(await serve(t, answering({})))}`), 0, /neither ETag nor Last-Modified/);
});

test("an answer with other bytes than were asked for is no verdict", async (t) => {
  const server = await serve(t, (request, response, number) => {
    if (number >= 8) request.headers.range = "bytes=0-99";
    response.end(rangeHead(request, response, file));
  });
  await exits(tilegate(`check ${url(server)}`), 4, /the request failed/);
});

test("an S3 server that answers a range with 200 is refused", async (t) => {
  const server = await serve(t, (request, response) => response.end(file));
  await exits(tilegate("check s3://maps/old.pmtiles", { AWS_ENDPOINT_URL: server.origin }), 2, /ignores range/);
});
