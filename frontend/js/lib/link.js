/** Set-ups in the address: `#spec=` is deflated JSON in base64url, and `#job=` is a job's id. */

import { Refusal } from "./notices.js";
import { sleep } from "./timing.js";

/** @typedef {import("./api.js").Json} Json */
/** @typedef {{spec?: Json | null, job?: string | null, edited?: boolean}} Link `edited`: the set-up is no longer the job's */

// Browsers drop longer addresses; the job's id alone still reopens such a run.
const MAX_PACKED = 1_000_000;
const MAX_UNPACKED = 32_000_000;

/** @param {Json} spec */
async function pack(spec) {
  const json = new Blob([JSON.stringify(spec)]).stream();
  const deflated = new Response(json.pipeThrough(new CompressionStream("deflate-raw")));
  const bytes = new Uint8Array(await deflated.arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** @param {string} packed @returns {Promise<Json>} */
async function unpack(packed) {
  let size = 0;
  const limit = new TransformStream({
    transform(chunk, output) {
      size += chunk.length;
      if (size > MAX_UNPACKED) throw new RangeError("too large");
      output.enqueue(chunk);
    },
  });
  try {
    const binary = atob(packed.replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = new Blob([Uint8Array.from(binary, (char) => char.charCodeAt(0))]).stream();
    const json = bytes.pipeThrough(new DecompressionStream("deflate-raw")).pipeThrough(limit);
    const spec = await new Response(json).json();
    if (spec.constructor !== Object) throw new TypeError("not a spec");
    return spec;
  } catch {
    throw new Refusal("This link is cut short or damaged. Ask for the whole address again.");
  }
}

/** The address of `page` with a set-up, a job or both. @param {string} page @param {Link} link */
export async function linkTo(page, { spec, job, edited }) {
  const parts = new URLSearchParams(job ? { job } : {});
  if (job && edited) parts.set("edited", "1");
  const packed = spec && (await pack(spec));
  if (packed && packed.length <= MAX_PACKED) parts.set("spec", packed);
  return parts.size ? `${page}#${parts}` : page;
}

/** What the address holds. Rejects with a `Refusal` if it is damaged. */
export async function readLink() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const packed = parts.get("spec");
  const spec = packed ? await unpack(packed) : null;
  return { job: parts.get("job"), spec, edited: parts.has("edited") };
}

// Safari refuses over 100 changes of the address in 30 seconds, as a key held on a slider makes.
// So after a burst they are spaced out, and only the latest is written.
const BURST = 20;
const GAP_MS = 400;
let nextWrite = -Infinity;
let writes = 0;
addEventListener("hashchange", () => writes++); // a write that waits must not undo a pasted link

/** Put a set-up in the address, with no new history entry and no `hashchange`. @param {Link} link */
export async function writeLink(link) {
  const turn = ++writes;
  const address = await linkTo(location.pathname + location.search, link);
  if (nextWrite > performance.now()) await sleep(nextWrite - performance.now());
  if (turn !== writes) return;
  nextWrite = Math.max(nextWrite, performance.now() - BURST * GAP_MS) + GAP_MS;
  history.replaceState(null, "", address);
}
