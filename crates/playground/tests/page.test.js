// Drives the built page in Chromium. `cargo xtask playground --test` sets the variables.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename, extname, join } from "node:path";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

const { SITE: site = "", SPIREFLY: command = "", CHROMIUM: executablePath } = process.env;

/** @type {Record<string, string>} */
const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".wasm": "application/wasm" };

const server = createServer(async ({ url = "" }, response) => {
  const body = await readFile(join(site, basename(url))).catch(() => null);
  response.writeHead(body ? 200 : 404, { "content-type": TYPES[extname(url)] ?? "text/plain" }).end(body);
}).listen(0, "127.0.0.1");
await once(server, "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());

const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
const page = await browser.newPage({ viewport: { width: 1400, height: 700 } });
page.setDefaultTimeout(120_000);
await page.goto(`http://127.0.0.1:${port}/index.html`);
after(async () => {
  await browser.close();
  server.close();
});

/** @type {(selector: string, hasText: string) => Promise<void>} */
const shows = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const INCOMING = "float main(float x : X) : SV_Target { return";

test("the first page shows the module that the command makes", async () => {
  await shows("#listing", "OpImageSampleImplicitLod");
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
  const flags = (await page.inputValue("#flags")).split(" ");
  const input = await page.inputValue("#source");
  // Node's own pipe is a socket, which cannot be opened by name.
  const line = ["-c", 'cat | "$@"', "-", command, "-spirv", ...flags, "/dev/stdin", "-Fo", "-"];
  const expected = execFileSync("sh", line, { input });
  assert.deepEqual(await readFile(await download.path()), expected);
  await page.screenshot({ path: `${site}.png` });
});

test("typing and flags change the module and its reflection", async () => {
  await page.fill("#source", "");
  await page.locator("#source").pressSequentially(`float gain; ${INCOMING} x * gain * HALF; }`);
  await page.fill("#flags", "-T ps_6_0 -DHALF=0.5 -fvk-bind-globals 7 1");
  await shows("#listing", "OpConstant %float 0.5");
  await page.getByText("Reflection").click();
  const [{ set, binding }] = JSON.parse(await page.innerText("#reflection")).bindings;
  assert.deepEqual([set, binding], [1, 7]);
  assert.equal(await page.isVisible("#listing"), false);
  await page.getByText("SPIR-V", { exact: true }).click();
});

test("an error is shown as text, and leads to its line", async () => {
  await page.fill("#source", "// é\n#error <img src=x>\n");
  await shows("#messages .error", "shader.hlsl:2:");
  assert.equal(await page.locator("#messages img").count(), 0);
  await page.locator("#messages .error").first().click();
  const selection = (/** @type {HTMLTextAreaElement} */ it) => [it.selectionStart, it.selectionEnd];
  assert.deepEqual(await page.locator("#source").evaluate(selection), [5, 23]);
  await page.screenshot({ path: `${site}-error.png` });
  await page.fill("#flags", "-T ps_6_0 -Zpq");
  await shows("#messages .error", "unknown option `-Zpq`");
});

test("a source that is too deep is refused, and the next one compiles", async () => {
  await page.fill("#flags", "-T ps_6_0");
  await page.fill("#source", `${INCOMING} ${"(".repeat(5000)}x${")".repeat(5000)}; }`);
  await shows("#messages .error", "nest");
  await page.fill("#source", `${INCOMING} x + 0.125; }`);
  await shows("#listing", "OpConstant %float 0.125");
});
