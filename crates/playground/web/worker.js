// Compiles off the page's thread, so that typing never waits.

import { loadCompiler } from "./compiler.js";

/** @typedef {import("./compiler.js").Answer & { milliseconds: number }} Reply */

const loading = fetch("spirefly.wasm").then(async (response) => loadCompiler(await response.arrayBuffer()));

/** @param {MessageEvent<import("./compiler.js").Job>} event */
onmessage = async ({ data: job }) => {
  try {
    const compile = await loading;
    const start = performance.now();
    postMessage({ ...compile(job), milliseconds: performance.now() - start });
  } catch (error) {
    const message = { severity: "error", line: null, text: `error: cannot load spirefly.wasm: ${error}\n` };
    postMessage({ messages: [message], module: null, milliseconds: 0 });
  }
};
