/** A job's live messages, over a WebSocket that reconnects by itself. */

import { apiUrl, jobPath } from "./api.js";
import { whenConnected } from "./connection.js";
import { toast } from "./notices.js";
import { sleep } from "./timing.js";

/** @typedef {import("./api.js").Json} Json */

/** @type {Record<string, new (buffer: ArrayBuffer, offset: number, length: number) => ArrayLike<number | bigint>>} */
const ARRAYS = {
  uint8: Uint8Array,
  int8: Int8Array,
  uint16: Uint16Array,
  int16: Int16Array,
  uint32: Uint32Array,
  int32: Int32Array,
  int64: BigInt64Array,
  float32: Float32Array,
  float64: Float64Array,
};
// The server closes with 4000 plus an HTTP status.
const GONE = [4403, 4404];
const LONGEST_WAIT_MS = 10_000;
const utf8 = new TextDecoder();

/** A binary frame as an object whose arrays are flat typed arrays. @param {ArrayBuffer} buffer @returns {Json} */
export function decodeFrame(buffer) {
  const length = new DataView(buffer).getUint32(0, true);
  return JSON.parse(utf8.decode(new Uint8Array(buffer, 4, length)), (_, value) => {
    if (value?.dtype === undefined || value.offset === undefined) return value;
    const size = value.shape.reduce((/** @type {number} */ a, /** @type {number} */ b) => a * b, 1);
    const array = new ARRAYS[value.dtype](buffer, 4 + length + value.offset, size);
    return array instanceof BigInt64Array ? Float64Array.from(array, Number) : array;
  });
}

/**
 * Follow a job until `signal` aborts. If it is deleted, or no longer shared, the last message
 * is `{type: "gone"}`.
 * @param {string} id
 * @param {() => Json} query asked again at each reconnection, for `since`
 * @param {(message: Json) => void} onMessage
 * @param {AbortSignal} signal
 */
export async function followJob(id, query, onMessage, signal) {
  let wait = 0;
  while (!signal.aborted) {
    const url = apiUrl(jobPath(id, "stream"), query());
    url.protocol = url.protocol.replace("http", "ws");
    const socket = new WebSocket(url);
    socket.binaryType = "arraybuffer";
    // Closing a socket that is still connecting logs an error, so such a one closes on opening.
    const leave = () => signal.aborted && socket.readyState === socket.OPEN && socket.close();
    signal.addEventListener("abort", leave);
    socket.onopen = leave;
    socket.onmessage = ({ data }) => {
      wait = 0;
      if (!signal.aborted)
        onMessage(typeof data === "string" ? JSON.parse(data) : decodeFrame(data));
    };
    /** @type {CloseEvent} */
    const { code, reason } = await new Promise((resolve) => {
      socket.onclose = resolve;
    });
    signal.removeEventListener("abort", leave);
    if (signal.aborted || code === 1000) return;
    if (GONE.includes(code)) return onMessage({ type: "gone" });
    const refused = code > 4000;
    if (refused) toast(reason, "warning");
    wait = refused ? LONGEST_WAIT_MS : Math.min(2 * wait + 250, LONGEST_WAIT_MS);
    await Promise.all([whenConnected(), sleep(wait)]);
  }
}
