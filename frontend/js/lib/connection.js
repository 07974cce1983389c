/** Watches the server's health, and says when it is out of reach or still compiling. */

import { announce, dismiss, toast } from "./notices.js";
import { oneAtATime, sleep } from "./timing.js";

const LOST = "The connection to the server is lost. Trying again…";
const COMPILING =
  "First start: compiling the engine for this computer. It happens once, and takes under a minute.";

let lost = false;

/** @returns {Promise<{compiling?: boolean} | null>} */
async function health() {
  try {
    const response = await fetch("api/health", { signal: AbortSignal.timeout(10_000) });
    return await response.json();
  } catch {
    return null;
  }
}

const watchCompiling = oneAtATime(async () => {
  announce(COMPILING, "info");
  while ((await health())?.compiling) await sleep(700);
  dismiss(COMPILING);
});

/** Resolves once the server answers. Until then, the page says that the connection is lost. */
export const whenConnected = oneAtATime(async () => {
  let state = await health();
  while (!state) {
    lost = true;
    announce(LOST, "warning");
    await sleep(1000);
    state = await health();
  }
  dismiss(LOST);
  if (lost) toast("Connected again.", "good");
  lost = false;
  if (state.compiling) watchCompiling();
});
