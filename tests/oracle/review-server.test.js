// The server of `tilegate review`: whom it answers, and what its page says when it goes away.

import assert from "node:assert/strict";
import { once } from "node:events";
import { get } from "node:http";
import { connect } from "node:net";
import { test } from "node:test";

import { archives, drawnAtCentre, MAPLIBRE, newPage, pyramid, serve, until } from "./review-kit.js";

const { url } = await serve(...archives, "--maplibre", MAPLIBRE);

test("it answers only requests that are addressed to it, and serves no file by path", async () => {
  const { port } = new URL(url);
  const status = async (path, host = `127.0.0.1:${port}`) => {
    const [response] = await once(get({ host: "127.0.0.1", port, path, headers: { host } }), "response");
    return response.resume().statusCode;
  };
  assert.equal(await status("/setup"), 200);
  assert.equal(await status("/setup", `localhost:${port}`), 200);
  assert.equal(await status("/setup", `example.invalid:${port}`), 403);
  assert.equal(await status("/maplibre/maplibre-gl.css"), 200);
  for (const path of ["/maplibre/maplibre-gl-dev.mjs", "/maplibre/../package.json", "/style.json", "/old/3/4/2.mvt"]) {
    assert.equal(await status(path), 404, path);
  }
  assert.equal(await status("/old?tile=3/9/9"), 400);
});

test("it answers behind more idle connections than it may have open files", async (context) => {
  const idle = [];
  context.after(() => idle.forEach((socket) => socket.destroy()));
  for (const count of [20, 260, 2000]) {
    while (idle.length < count) {
      const socket = connect(new URL(url).port, "127.0.0.1").on("error", () => {});
      idle.push(socket.resume());
      await once(socket, "connect");
      // Some stop in the middle of a request.
      if (idle.length % 2) socket.write("GET / HTTP/1.1\r\n");
    }
    assert.equal((await fetch(url, { signal: AbortSignal.timeout(20_000) })).status, 200);
  }
});

test("Ctrl-C ends it, and frees its port", async () => {
  const server = await serve(...archives);
  server.process.kill("SIGINT");
  assert.deepEqual(await once(server.process, "exit"), [130, null]);
  assert.equal((await serve(...archives, "--port", new URL(server.url).port)).url, server.url);
});

test("the page says when the server is suspended, stopped or restarted, and mixes nothing", async (context) => {
  const first = await serve(...archives, "--maplibre", MAPLIBRE);
  const page = await newPage(context);
  await page.goto(`${first.url}#shading=off`);
  await page.click("text=lake");
  await until(page, drawnAtCentre, [["earth", "water"], ["earth"]]);
  const silence = page.locator("#outage >> text=does not answer");
  first.process.kill("SIGSTOP");
  await silence.waitFor();
  first.process.kill("SIGCONT");
  await silence.waitFor({ state: "hidden" });

  first.process.kill();
  await page.press("#new canvas", "-");
  await silence.waitFor();
  const same = pyramid("same", {});
  await serve(same, "--against", same, "--maplibre", MAPLIBRE, "--port", new URL(first.url).port);
  await page.waitForSelector("#outage >> text=restarted");
  const refused = page.waitForResponse(/\/changes/);
  await page.selectOption("[name=layer]", "water");
  assert.equal((await refused).status(), 409);
  assert.equal(await page.textContent("#notices"), "");

  await page.click("text=Load the new comparison");
  await page.waitForSelector("text=No tile differs.");
  await page.waitForSelector("#notices >> text=do not have the change");
  assert.doesNotMatch(page.url(), /change=/);
});
