// PMTiles in MinIO, by s3:// and by presigned URLs.

import assert from "node:assert/strict";
import { createHash, createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { before, test } from "node:test";

import { exits, prepare, ready, tilegate, www } from "./kit.js";
import { serve } from "./mock.js";

const host = `127.0.0.1:${process.env.S3_PORT}`;
const keys = { AWS_ACCESS_KEY_ID: process.env.MINIO_ROOT_USER, AWS_SECRET_ACCESS_KEY: process.env.MINIO_ROOT_PASSWORD };

/**
 * Signs a URL with AWS Signature Version 4.
 * @param {string} method
 * @param {string} path Already escaped.
 * @param {string} subresource A last query parameter, such as `&policy=`.
 * @returns {string}
 */
function presign(method, path, subresource = "") {
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  const scope = `${time.slice(0, 8)}/us-east-1/s3/aws4_request`;
  const parameters = new URLSearchParams({
    "X-Amz-Algorithm": "AWS4-HMAC-SHA256",
    "X-Amz-Credential": `${keys.AWS_ACCESS_KEY_ID}/${scope}`,
    "X-Amz-Date": time,
    "X-Amz-Expires": "600",
    "X-Amz-SignedHeaders": "host",
  });
  const query = `${parameters}${subresource}`;
  const request = [method, path, query, `host:${host}\n`, "host", "UNSIGNED-PAYLOAD"].join("\n");
  const text = ["AWS4-HMAC-SHA256", time, scope, createHash("sha256").update(request).digest("hex")].join("\n");
  const sign = (key, part) => createHmac("sha256", key).update(part).digest();
  const signature = [...scope.split("/"), text].reduce(sign, `AWS4${keys.AWS_SECRET_ACCESS_KEY}`);
  return `http://${host}${path}?${query}&X-Amz-Signature=${signature.toString("hex")}`;
}

/**
 * @param {string} url
 * @param {Buffer | string} [body]
 * @param {Record<string, string>} [headers]
 */
async function put(url, body, headers) {
  const answer = await fetch(url, { method: "PUT", body, headers });
  assert.ok(answer.ok, await answer.text());
}

before(async () => {
  await prepare();
  await ready(`http://${host}/minio/health/cluster`);
  const old = readFileSync(join(www, "old.pmtiles"));
  await put(presign("PUT", "/maps"));
  await put(presign("PUT", "/maps/public/old.pmtiles"), old);
  await put(presign("PUT", "/maps/%C3%A5%2B%2520/old.pmtiles"), old);
  await put(presign("PUT", "/maps/encoded.pmtiles"), old, { "Content-Encoding": "gzip" });
  await put(presign("PUT", "/maps/empty.pmtiles"), "");
  await put(presign("PUT", "/maps/new.pmtiles"), readFileSync(join(www, "new.pmtiles")));
  const Resource = "arn:aws:s3:::maps/public/*";
  const anyoneReads = { Effect: "Allow", Principal: "*", Action: "s3:GetObject", Resource };
  await put(presign("PUT", "/maps", "&policy="), JSON.stringify({ Version: "2012-10-17", Statement: [anyoneReads] }));
});

test("the AWS variables sign requests", async () => {
  await exits(tilegate("check s3://maps/å+%20/old.pmtiles", keys), 0);
  await exits(tilegate("check s3://maps/new.pmtiles --against s3://maps/public/old.pmtiles", keys), 1, /7 100 9/);
  const wrong = { ...keys, AWS_SECRET_ACCESS_KEY: "HUSH-wrong" };
  await exits(tilegate("check s3://maps/new.pmtiles", wrong), 4, /403 Forbidden \(SignatureDoesNotMatch\)/);
});

test("with no credentials, or empty ones, requests are unsigned", async () => {
  await exits(tilegate("check s3://maps/public/old.pmtiles"), 0);
  await exits(tilegate("check s3://maps/public/old.pmtiles", { AWS_ACCESS_KEY_ID: "", AWS_SECRET_ACCESS_KEY: "" }), 0);
  await exits(tilegate("check s3://maps/new.pmtiles"), 4, /403 Forbidden[^]*unsigned/);
});

test("the instance metadata service is asked only when the user says so", async (t) => {
  const service = await serve(t, (request, response) => response.writeHead(404).end());
  const env = { AWS_EC2_METADATA_SERVICE_ENDPOINT: service.origin };
  await exits(tilegate("check s3://maps/new.pmtiles", env), 4, /unsigned/);
  await exits(tilegate("check s3://maps/new.pmtiles", { ...env, AWS_SKIP_SIGNATURE: "false" }), 4, /unsigned/);
  assert.equal(service.requests.length, 0);
  await exits(tilegate("check s3://maps/new.pmtiles", { ...env, AWS_EC2_METADATA_DISABLED: "false" }), 4, /no AWS/);
  assert.equal(service.requests[0].url, "/latest/api/token");
});

test("a presigned URL is read, and its query is not printed", async () => {
  await exits(tilegate(`check ${presign("GET", "/maps/%C3%A5%2B%2520/old.pmtiles")}`), 0);
  assert.doesNotMatch(await exits(tilegate(`check ${presign("GET", "/maps/new.pmtiles")}`), 1), /X-Amz/);
});

test("what is missing or no archive is refused with its cause", async () => {
  await exits(tilegate("check s3://maps/absent.pmtiles", keys), 2, /no such file.*NoSuchKey/);
  await exits(tilegate("check s3://absent/old.pmtiles", keys), 2, /NoSuchBucket/);
  await exits(tilegate("check s3://maps/empty.pmtiles", keys), 2, /the file is empty/);
  await exits(tilegate("check s3://maps/encoded.pmtiles", keys), 2, /Content-Encoding: gzip/);
  await exits(tilegate("check s3://me:HUSH@maps/new.pmtiles"), 2, /expected s3:\/\/BUCKET\/KEY/);
});
