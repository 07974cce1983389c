/** Keeping a list up to date. */

import { Refusal } from "../lib/notices.js";
import { sleep } from "../lib/timing.js";

const REFRESH_MS = 2000;
const SIGNED_OUT = 401;

/** @param {() => Promise<unknown>} refresh */
export async function poll(refresh) {
  for (;;) {
    if (!document.hidden) await refresh().catch(carryOn);
    await sleep(REFRESH_MS);
  }
}

/** The shell says when the connection is lost, and a reload asks to sign in. @param {unknown} error */
function carryOn(error) {
  if (!(error instanceof Refusal)) throw error;
  if (error.status === SIGNED_OUT) location.reload();
}
