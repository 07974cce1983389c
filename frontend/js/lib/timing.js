/** Ways to do work less often than it is asked for. */

/** Runs `work` once calls have stopped for a while. @param {() => void} work @param {number} ms */
export function debounce(work, ms) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, ms);
  };
}

/** Runs `work` at most every `ms`, and always after the last call. @param {() => void} work @param {number} ms */
export function throttle(work, ms) {
  let last = -Infinity;
  let timer = 0;
  const run = () => {
    timer = 0;
    last = performance.now();
    work();
  };
  return () => {
    if (!timer) timer = setTimeout(run, Math.max(0, last + ms - performance.now()));
  };
}

/**
 * Runs one `work` at a time. Calls made meanwhile become a single further run.
 * @param {() => Promise<unknown>} work
 */
export function oneAtATime(work) {
  /** @type {Promise<void> | null} */
  let running = null;
  let wanted = false;
  const drain = async () => {
    try {
      while (wanted) {
        wanted = false;
        await work();
      }
    } finally {
      running = null;
    }
  };
  return () => {
    wanted = true;
    running ??= Promise.resolve().then(drain);
    return running;
  };
}

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
