// PMTiles behind nginx, over HTTP and HTTPS.

import assert from "node:assert/strict";
import { copyFileSync, readFileSync, readdirSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, test } from "node:test";
import { gzipSync } from "node:zlib";

import { CHANGED_TILE, exits, prepare, project, ready, scratch, tilegate, www } from "./kit.js";

const http = `http://127.0.0.1:${process.env.HTTP_PORT}`;
const https = `https://127.0.0.1:${process.env.HTTPS_PORT}`;
const trusted = { SSL_CERT_FILE: join(scratch, "certificate.pem") };
const signed = (name) => `${https}/signed/${name}?Expires=1&Signature=HUSH%2Fa%2Bb~`;

before(async () => {
  await prepare();
  await ready(`${http}/old.pmtiles`);
});

/**
 * What nginx sends for one run.
 * @param {string} line
 * @param {number} code
 * @returns {Promise<{requests: number, share: number}>} The share is of the size of `old.pmtiles`.
 */
async function traffic(line, code) {
  const log = join(scratch, "access.log");
  truncateSync(log);
  await exits(tilegate(line), code);
  const sizes = readFileSync(log, "utf8").trim().split("\n").map(Number);
  const bytes = sizes.reduce((sum, size) => sum + size);
  return { requests: sizes.length, share: bytes / statSync(join(www, "old.pmtiles")).size };
}

test("check gives the verdict that it gives for the file", async () => {
  await exits(tilegate(`check ${http}/old.pmtiles`), 0);
  await exits(tilegate(`check ${http}/new.pmtiles`), 1, /changed 7 100 9/);
  await exits(tilegate(`check ${http}/moved/old.pmtiles`), 0);
  await exits(tilegate(`check ${http}/no-etag/old.pmtiles`), 0);
});

test("a whole check fetches the file once, in few requests", async () => {
  const { requests, share } = await traffic(`check ${http}/old.pmtiles`, 0);
  assert.ok(share > 0.99 && share < 1.05 && requests < 60, `${requests} requests, ${share} of the file`);
});

test("one changed tile fetches little of the old archive", async () => {
  const { requests, share } = await traffic(`check ${www}/new.pmtiles --against ${http}/old.pmtiles`, 1);
  assert.ok(share < 0.005 && requests < 6, `${requests} requests, ${share} of the file`);
});

test("every command takes a signed URL, and neither prints nor stores its query", async () => {
  const old = signed("old.pmtiles");
  const changed = signed("new.pmtiles");
  for (const [line, code] of [
    [`init ${old} --root fresh`, 0],
    [`bless ${old} --root fresh`, 0],
    [`digest ${old}`, 0],
    [`verify ${old} --format json`, 0],
    [`inspect ${old} ${CHANGED_TILE} --format json`, 0],
    [`render ${old} ${CHANGED_TILE}`, 0],
    [`mutate ${old} -o mutant.pmtiles --op drop-tile`, 0],
    [`check ${changed} --against ${old} --html check.html`, 1],
    [`check ${changed} --format markdown`, 1],
    [`regress ${changed} --against ${old} --html regress.html --format json`, 1],
    [`bless ${changed}`, 2],
    [`check ${signed("absent.pmtiles")} --html refusal.html`, 2],
  ]) {
    await exits(tilegate(line, trusted), code);
  }
  // The random text in the tiles can hold the bare word by chance.
  for (const name of readdirSync(project, { recursive: true })) {
    const path = join(project, name);
    assert.ok(!statSync(path).isFile() || !/Signature=|HUSH%2F/.test(readFileSync(path, "latin1")), name);
  }
});

test("a wrong signature, and a certificate that is not trusted, are no verdict", async () => {
  await exits(tilegate(`check ${signed("old.pmtiles")}x`, trusted), 4, /403 Forbidden/);
  await exits(tilegate(`check ${signed("old.pmtiles")}`), 4, /certificate/);
});

test("a user and a password in the URL are sent", async () => {
  const url = (password) => `http://mapper:${password}@127.0.0.1:${process.env.HTTP_PORT}/private/old.pmtiles`;
  await exits(tilegate(`check ${url("HUSH%2Fp%40ss")}`), 0);
  await exits(tilegate(`check ${url("HUSH")}`), 4, /401 Unauthorized/);
});

test("a name with escapes, and a file smaller than the first request, are read", async () => {
  copyFileSync(join(www, "old.pmtiles"), join(www, "å b+c.pmtiles"));
  await exits(tilegate(`inspect ${http}/%C3%A5%20b+c.pmtiles ${CHANGED_TILE}`), 0, /places/);
  writeFileSync(join(www, "cut.pmtiles"), readFileSync(join(www, "old.pmtiles")).subarray(0, 5000));
  await exits(tilegate(`check ${http}/cut.pmtiles`), 2, /truncated: it has 5000 bytes/);
});

test("what cannot be read by ranges is refused with its cause", async () => {
  writeFileSync(join(www, "a.mbtiles"), "SQLite format 3\0");
  writeFileSync(join(www, "page.html"), "<!doctype html>");
  writeFileSync(join(www, "old.pmtiles.gz"), gzipSync(readFileSync(join(www, "old.pmtiles"))));
  await exits(tilegate(`check ${http}/absent.pmtiles`), 2, /no such file: the server answered 404/);
  await exits(tilegate(`check ${http}/a.mbtiles`), 2, /MBTiles cannot be read from a URL/);
  await exits(tilegate(`check ${http}/page.html`), 2, /not a tile archive/);
  await exits(tilegate(`check ${http}/no-ranges/old.pmtiles`), 2, /ignores range requests/);
  await exits(tilegate(`check ${http}/gzip/old.pmtiles`), 2, /recompresses the file \(Content-Encoding: gzip\)/);
});
