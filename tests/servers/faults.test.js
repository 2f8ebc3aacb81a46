// Servers that fail, stall, or change the file under a run.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, test } from "node:test";

import { exits, prepare, project, tile, tilegate, www } from "./kit.js";
import { range, rangeHead, serve } from "./mock.js";

/** @type {Buffer} */
let file;
/** @type {Buffer} An archive of under 16 KiB. */
let small;

before(async () => {
  await prepare();
  file = readFileSync(join(www, "old.pmtiles"));
  mkdirSync(join(project, "small/0/0"), { recursive: true });
  writeFileSync(join(project, "small/0/0/0.mvt"), tile("small"));
  await exits(tilegate("mutate small -o padded.pmtiles --op regzip"), 0);
  small = withoutPadding(readFileSync(join(project, "padded.pmtiles")));
});

/**
 * Moves the sections of an archive up against its header.
 * @param {Buffer} archive
 * @returns {Buffer}
 */
function withoutPadding(archive) {
  const header = Buffer.from(archive.subarray(0, 127));
  let packed = header;
  for (const field of [8, 24, 40, 56]) {
    const [offset, size] = [field, field + 8].map((at) => Number(header.readBigUInt64LE(at)));
    packed.writeBigUInt64LE(BigInt(packed.length), field);
    packed = Buffer.concat([packed, archive.subarray(offset, offset + size)]);
  }
  return packed;
}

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

const DATE = new Date(2020, 0, 1).toUTCString();

/** Ways to answer a range that map clients read. Each changes the head of a plain answer. */
const DIALECTS = {
  "a chunked 206": (head) => delete head.headers["Content-Length"],
  "a 200 that holds just the range": (head) => (head.status = 200),
  "a 200 that holds just the range and does not name it": (head) => {
    head.status = 200;
    delete head.headers["Content-Range"];
  },
  "a range of an unstated size": ({ headers }) => {
    headers["Content-Range"] = headers["Content-Range"].replace(/\d+$/, "*");
  },
  "a bad Last-Modified": ({ headers }) => (headers["Last-Modified"] = "yesterday"),
  "a Content-Disposition that is not ASCII": (head) => {
    // Node takes such a value only ahead of Content-Length.
    head.headers = { "Content-Disposition": 'inline; filename="å"', ...head.headers };
  },
};

for (const [name, dialect] of Object.entries(DIALECTS)) {
  test(`${name} is read, and a changed file is still caught`, async (t) => {
    const serving = (archive, etagAt = () => '"1"') =>
      serve(t, (request, response) => {
        const { first, body, headers } = range(request, archive);
        if (first >= archive.length) return response.writeHead(416).end();
        const head = { status: 206, headers: { ...headers, ETag: etagAt(first, body) } };
        dialect(head);
        response.writeHead(head.status, head.headers).end(body);
      });
    assert.doesNotMatch(await exits(tilegate(`check ${url(await serving(file))}`), 0), /ETag/);
    await exits(tilegate(`check ${url(await serving(readFileSync(join(www, "new.pmtiles"))))}`), 1, /changed 7 100 9/);
    await exits(tilegate(`check ${url(await serving(file.subarray(0, 1234567)))}`), 2, /it has 1234567 bytes/);
    const replaced = await serving(file, (first, body) => (first > 5e6 && body.length > 1 ? '"2"' : '"1"'));
    await exits(tilegate(`check ${url(replaced)}`), 4, /changed while it was being read/);
  });
}

test("a small archive is read if it is answered whole or with 416, and an empty or cut one is refused", async (t) => {
  const strict = (statesSize) => (archive) => (request, response) => {
    if (range(request, archive).last < archive.length) return response.end(rangeHead(request, response, archive));
    response.writeHead(416, statesSize ? { "Content-Range": `bytes */${archive.length}` } : {}).end();
  };
  const whole = (archive) => (request, response) => response.writeHead(200, { ETag: '"1"' }).end(archive);
  assert.ok(small.length < 16384);
  const root = (output) => output.match(/[0-9a-f]{32}/)[0];
  const expected = root(await exits(tilegate("digest padded.pmtiles"), 0));
  for (const answering of [whole, strict(true), strict(false)]) {
    const digest = async (archive) => tilegate(`digest ${url(await serve(t, answering(archive)))}`);
    assert.equal(root(await exits(digest(small), 0)), expected);
    await exits(digest(small.subarray(0, -1)), 2, /truncated/);
    await exits(digest(Buffer.alloc(0)), 2, /the file is empty/);
  }
  await exits(tilegate(`digest ${url(await serve(t, whole(file)))}`), 2, /ignores range/);
});

test("an ETag that turns weak gets a warning, and one that changes or goes is no verdict", async (t) => {
  for (const honoursIfMatch of [false, true]) {
    const turning = async (later) => {
      const server = await serve(t, (request, response, number) => {
        if (number >= 8 && honoursIfMatch && request.headers["if-match"]) return response.writeHead(412).end();
        response.end(rangeHead(request, response, file, number < 8 ? { ETag: '"1"', "Last-Modified": DATE } : later));
      });
      return url(server);
    };
    for (const command of ["check", "digest"]) {
      await exits(tilegate(`${command} ${await turning({ ETag: 'W/"1"' })}`), 0, /now sends a weak ETag/);
    }
    await exits(tilegate(`check ${await turning({ ETag: 'W/"2"' })}`), 4, /changed while/);
    const redated = { ETag: 'W/"1"', "Last-Modified": new Date().toUTCString() };
    await exits(tilegate(`check ${await turning(redated)}`), 4, /changed while/);
    await exits(tilegate(`check ${await turning({})}`), 4, /stopped sending ETag.*can no longer be detected/);
  }
});

test("a bad Last-Modified alone proves no version", async (t) => {
  const headers = { "Last-Modified": "yesterday" };
  const server = await serve(t, (request, response) => response.end(rangeHead(request, response, file, headers)));
  await exits(tilegate(`check ${url(server)}`), 0, /neither ETag nor Last-Modified/);
});

test("Retry-After is waited out by every request, up to a limit", async (t) => {
  for (const retryAfter of [() => "3", () => new Date(Date.now() + 4000).toUTCString()]) {
    let refusedAt;
    const delays = [];
    const server = await serve(t, (request, response, number) => {
      if (number > 8) delays.push(Date.now() - refusedAt);
      if (number !== 8) return response.end(rangeHead(request, response, file));
      refusedAt = Date.now();
      response.writeHead(429, { "Retry-After": retryAfter() }).end();
    });
    await exits(tilegate(`check ${url(server)}`), 0);
    // The requests that were already on their way arrive at once.
    assert.deepEqual(delays.filter((delay) => delay > 500 && delay < 2900), []);
    assert.ok(delays.filter((delay) => delay >= 2900).length > 1, `${delays}`);
  }
  const closed = await serve(t, (request, response) => response.writeHead(429, { "Retry-After": "3600" }).end());
  await exits(tilegate(`check ${url(closed)}`), 4, /429 Too Many Requests, and asks to wait for over 120s/);
  assert.equal(closed.requests.length, 1);
});

test("a trickle times out even after a fast start, and a slow line does not", async (t) => {
  const dripping = (atOnce, bytesPerDrop) =>
    serve(t, (request, response, number) => {
      const body = rangeHead(request, response, file);
      if (number > 0) return response.end(body);
      response.write(body.subarray(0, atOnce));
      let sent = atOnce;
      const timer = setInterval(() => {
        if (sent >= body.length) return response.end();
        response.write(body.subarray(sent, sent + bytesPerDrop));
        sent += bytesPerDrop;
      }, 100);
      response.on("close", () => clearInterval(timer));
    });
  for (const address of [url, () => "s3://maps/old.pmtiles"]) {
    const check = (server) =>
      tilegate(`check ${address(server)}`, { TILEGATE_TIMEOUT: "1", AWS_ENDPOINT_URL: server.origin });
    for (const atOnce of [0, 16000]) {
      const start = Date.now();
      await exits(check(await dripping(atOnce, 1)), 4, /timed out: the server sends less than a kilobyte a second/);
      assert.ok(Date.now() - start < 8000);
    }
    await exits(check(await dripping(0, 800)), 0);
  }
});

test("a password follows a redirect to its own server only", async (t) => {
  const answering = (request, response) => response.end(rangeHead(request, response, small));
  const other = await serve(t, answering);
  const own = await serve(t, (request, response) => {
    const Location = { "/near": `${own.origin}/file`, "/far": `${other.origin}/file` }[request.url];
    return Location ? response.writeHead(302, { Location }).end() : answering(request, response);
  });
  const withPassword = own.origin.replace("//", "//me:HUSH@");
  for (const path of ["near", "far"]) await exits(tilegate(`digest ${withPassword}/${path}`), 0);
  assert.deepEqual(own.requests.map((request) => "authorization" in request.headers), [true, true, true]);
  assert.deepEqual(other.requests.map((request) => "authorization" in request.headers), [false]);
});

test("a failing check downloads a file that is larger than the caches once, and leaves no file", async (t) => {
  for (let x = 0; x < 128; x++) {
    mkdirSync(join(project, `large/7/${x}`), { recursive: true });
    writeFileSync(join(project, `large/7/${x}/0.mvt`), tile(`${x}`, 800_000));
  }
  await exits(tilegate("mutate large -o large.pmtiles --op regzip"), 0);
  await exits(tilegate("bless large.pmtiles --root large-root"), 0);
  await exits(tilegate("mutate large.pmtiles -o nudged.pmtiles --op nudge-geometry --tile 7/100/0"), 0);
  const large = readFileSync(join(project, "nudged.pmtiles"));
  const TMPDIR = join(project, "temp");
  mkdirSync(TMPDIR);
  let bytes = 0;
  const server = await serve(t, (request, response) => {
    const body = rangeHead(request, response, large);
    bytes += body.length;
    response.end(body);
  });
  await exits(tilegate(`check ${server.origin}/large.pmtiles --root large-root`, { TMPDIR }), 1, /changed 7 100 0/);
  t.diagnostic(`${bytes / large.length} times the file`);
  assert.ok(large.length > 90e6 && bytes < 1.01 * large.length, `${bytes} of ${large.length} bytes`);
  assert.deepEqual(readdirSync(TMPDIR), []);
});
