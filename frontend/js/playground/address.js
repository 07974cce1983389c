/** Keeps the address and the run in step, both ways. */

import { readLink, writeLink } from "../lib/link.js";
import { showError } from "../lib/notices.js";
import { throttle } from "../lib/timing.js";
import { reproducible } from "./setup.js";

/** @param {import("../lib/train-run.js").TrainRun} run @param {import("./director.js").Director} director */
export function followAddress(run, director) {
  // A run that never started is not worth rejoining, or listing on the Runs page.
  const untouched = () =>
    run.job?.scratch &&
    !run.job.shared &&
    run.job.status === "paused" &&
    !run.job.epoch &&
    !run.epoch;
  let opening = 0;
  const write = throttle(() => {
    if (!run.job || opening) return;
    writeLink({ spec: reproducible(run.job.spec), job: untouched() ? null : run.job.id });
  }, 300);
  const open = async () => {
    opening++;
    await director.open((await readLink().catch(showError)) ?? {});
    opening--;
    write();
  };
  run.on("job", write);
  addEventListener("hashchange", open);
  addEventListener("pagehide", () => untouched() && run.close());
  addEventListener("pageshow", ({ persisted }) => persisted && !run.job && open());
  open();
}
