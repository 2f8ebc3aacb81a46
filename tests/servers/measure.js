// Serves an archive on loopback with a delay, runs a command, and prints what it fetched.
//
//   node tests/servers/measure.js FILE DELAY_MS COMMAND...
//
// The argument URL in the command stands for the archive.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";

import { rangeHead, serve } from "./mock.js";

const [path, delay, program, ...args] = process.argv.slice(2);
const file = readFileSync(path);
let bytes = 0;
const server = await serve({ after() {} }, (request, response) => {
  const body = rangeHead(request, response, file);
  bytes += body.length;
  setTimeout(() => response.end(body), Number(delay));
});

const url = `${server.origin}/archive.pmtiles`;
const start = performance.now();
const child = spawn(program, args.map((argument) => (argument === "URL" ? url : argument)), { stdio: "inherit" });
const [code] = await once(child, "exit");
const seconds = ((performance.now() - start) / 1000).toFixed(2);
const percent = ((100 * bytes) / file.length).toFixed(3);
console.log(`${server.requests.length} requests, ${bytes} bytes (${percent}% of the file), ${seconds} s`);
process.exit(code);
