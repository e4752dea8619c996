// The compiler, for any page or for Node.

/** @typedef {{ source: string, flags: string }} Job dxc's flags, with spaces between them; `-spirv` is implied. */
/** @typedef {{ severity: string, line: number | null, text: string }} Message */
/** @typedef {{ words: number[], listing: string, reflection: string }} Module */
/** @typedef {{ messages: Message[], module: Module | null }} Answer */
/** @typedef {{ memory: WebAssembly.Memory, buffer(length: number): number, compile(): number }} Exports */

/**
 * @param {BufferSource} wasm The bytes of `spirefly.wasm`.
 * @returns {Promise<(job: Job) => Answer>}
 */
export async function loadCompiler(wasm) {
  const code = await WebAssembly.compile(wasm);
  const start = () => /** @type {Exports} */ (/** @type {unknown} */ (new WebAssembly.Instance(code).exports));
  let instance = start();
  /** @param {number} length */
  const buffer = (length) => {
    // Asking for the address may grow the memory, so it comes first. Addresses are unsigned.
    const address = instance.buffer(length) >>> 0;
    return new Uint8Array(instance.memory.buffer, address, length);
  };
  return (job) => {
    const request = new TextEncoder().encode(JSON.stringify({ ...job, source: job.source.toWellFormed() }));
    try {
      buffer(request.length).set(request);
      return JSON.parse(new TextDecoder().decode(buffer(instance.compile())));
    } catch (error) {
      // A trap leaves the instance's memory in no known state.
      instance = start();
      const reason =
        error instanceof WebAssembly.RuntimeError
          ? `spirefly crashed, which is its own bug and not the shader's: ${error.message}`
          : "the source is nested too deeply for a browser's stack";
      return { messages: [{ severity: "error", line: null, text: `error: ${reason}\n` }], module: null };
    }
  };
}
