// Drives the review page in Chromium: CHROMIUM, or else `chromium` on the PATH.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

import { archive, scratch, square, tilegate } from "./kit.js";

const MARKUP = '</title></svg></script><img src=x onerror="hit=1"><script>hit=1</script>';

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
  chromiumSandbox: process.getuid() !== 0,
});
after(() => browser.close());

// One vertex moves by one unit, and a value turns into markup.
const nudged = [[1001, 1000], ...square(1000, 1000, 2000).slice(1)];
const before = archive("before", [[square(1000, 1000, 2000)]], { name: MARKUP });
const changed = archive("after", [[nudged]], { name: MARKUP, value: MARKUP });
tilegate("init", before);
tilegate("bless", before);

for (const command of [["regress", changed, "--against", before], ["check", changed]]) {
  test(`the page of ${command[0]}`, async () => {
    tilegate(...command, "--html", "page.html");
    // With its content security policy off, so that the escaping is what is tested.
    const page = await browser.newPage({ viewport: { width: 1300, height: 1400 }, bypassCSP: true });
    const troubles = [];
    page.on("request", (request) => /^data:|page\.html$/.test(request.url()) || troubles.push(request.url()));
    page.on("pageerror", (error) => troubles.push(error.message));
    await page.goto(pathToFileURL(join(scratch, "page.html")).href);

    assert.match(await page.textContent("h1"), /^(differs|mismatch)/);
    assert.match(await page.textContent(".maps"), /°E.*°N.*zoom 3/s);
    assert.deepEqual(await page.locator(".notes tbody tr:first-child td").allTextContents(), [MARKUP, "0", `kind: park -> ${MARKUP}`]);
    assert.deepEqual([await page.locator("img").count(), await page.locator("script").count()], [0, 1]);
    assert.equal(await page.evaluate("window.hit"), undefined);

    const marker = await page.locator(".marker").boundingBox();
    assert.ok(marker.width > 20, "a one-unit move shows at a glance");
    const view = async (picture) => (await page.getAttribute(picture, "viewBox")).split(" ").map(Number);
    await page.click("text=Go to next change");
    const [x, y, side] = await view(".overlay");
    assert.ok(side < 300 && Math.hypot(x + side / 2 - 1000, y + side / 2 - 1000) < 2);
    await page.click("[data-do=in]");
    assert.equal((await view(".after"))[2], side / 2);

    await page.hover(".overlay");
    await page.mouse.down();
    await page.mouse.move(10, 700, { steps: 3 });
    await page.mouse.up();
    assert.ok((await view(".before"))[0] > x + side / 4, "dragging pans every picture");
    await page.click("text=Whole tile");
    assert.equal((await view(".overlay"))[2], 4608);

    await page.locator("input[type=range]").fill("80");
    assert.match(await page.locator(".after").evaluate((node) => getComputedStyle(node).clipPath), /80%/);
    assert.deepEqual(troubles, []);
  });
}
