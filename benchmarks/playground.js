// Runs inside the playground, for playground.py.
globalThis.measure = async ([name, amount]) => {
  const { stage } = await import(new URL("js/playground/main.js", document.baseURI));
  const press = (label) => document.querySelector(`button[aria-label="${label}"]`).click();
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const shown = (wanted) =>
    new Promise((resolve) => {
      const listening = new AbortController();
      const check = () => {
        if (!wanted()) return;
        listening.abort();
        // A task that is queued from an animation frame runs once that frame is painted.
        setTimeout(resolve);
      };
      stage.on("frame", check, listening.signal);
    });
  const timed = async (action, wanted) => {
    await sleep(400);
    const start = performance.now();
    action();
    await shown(wanted);
    return performance.now() - start;
  };
  const times = async (once) => {
    const all = [];
    while (all.length < amount) all.push(await once());
    return all;
  };
  const atStart = () => stage.epoch === 0 && !stage.run.active;

  const measures = {
    async ready() {
      if (!stage.frame) await shown(() => true);
      return performance.now();
    },
    firstFrame: () =>
      times(async () => {
        const time = await timed(
          () => press("Play"),
          () => stage.epoch > 0,
        );
        await timed(() => press("Reset"), atStart);
        return time;
      }),
    edit: () =>
      times(() => timed(() => stage.form.set("seed", stage.form.get("seed") + 1), atStart)),
    scrub: () =>
      times(() => {
        const epoch = Math.floor(Math.random() * stage.run.epoch);
        return timed(
          () => stage.rewind(epoch),
          () => stage.epoch === epoch,
        );
      }),
    async frames() {
      const listening = new AbortController();
      let frames = 0;
      stage.on("frame", () => frames++, listening.signal);
      const start = performance.now();
      await sleep(1000 * amount);
      listening.abort();
      return [frames, (performance.now() - start) / 1000];
    },
  };
  return measures[name]();
};
