// Sends each edit to the worker, and shows what comes back. Whatever the compiler says is shown as text, never as HTML.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
function element(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no #${id}`);
  return found;
}

const source = element("source", HTMLTextAreaElement);
const flags = element("flags", HTMLInputElement);
const numbers = element("numbers", HTMLPreElement);
const download = element("download", HTMLAnchorElement);
const worker = new Worker("worker.js", { type: "module" });

// One compile at a time; edits during it come to one more.
let isBusy = false;
let isStale = false;

function compile() {
  numbers.textContent = source.value.split("\n").map((_, index) => index + 1).join("\n");
  isStale = isBusy;
  if (isBusy) return;
  isBusy = true;
  worker.postMessage({ source: source.value, flags: flags.value });
}

/** @param {number} line */
function selectLine(line) {
  const lines = source.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  source.focus();
  source.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  source.scrollTop = (source.scrollHeight * (line - 1)) / lines.length - source.clientHeight / 2;
}

/** @param {import("./compiler.js").Message} message */
function messageButton({ severity, line, text }) {
  const button = document.createElement("button");
  button.className = severity;
  button.textContent = text;
  button.onclick = () => line && selectLine(line);
  return button;
}

/** @param {MessageEvent<import("./worker.js").Reply>} event */
worker.onmessage = ({ data: { messages, module, milliseconds } }) => {
  element("messages", HTMLDivElement).replaceChildren(...messages.map(messageButton));
  // While the source is broken, the last good module stays, dimmed.
  document.body.classList.toggle("failed", !module);
  const outcome = module ? `${4 * module.words.length} bytes` : "failed";
  element("status", HTMLOutputElement).value = `${outcome} in ${milliseconds.toFixed(1)} ms`;
  if (module) {
    element("listing", HTMLPreElement).textContent = module.listing;
    element("reflection", HTMLPreElement).textContent = module.reflection;
    URL.revokeObjectURL(download.href);
    download.href = URL.createObjectURL(new Blob([new Uint32Array(module.words)]));
  }
  isBusy = false;
  if (isStale) compile();
};

source.oninput = flags.oninput = compile;
source.onscroll = () => (numbers.scrollTop = source.scrollTop);
compile();
