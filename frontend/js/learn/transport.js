/** Run, pause and go back through the epochs, for all of a lesson's runs at once. */

import { fillTrack } from "../lib/controls.js";
import { fill, h, setText } from "../lib/dom.js";
import { formatCount } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { attempt } from "../lib/notices.js";
import { button } from "../lib/widgets.js";

/** @param {import("./bench.js").Bench} bench */
export function transport(bench) {
  const toggle = button("", () => (bench.active ? bench.pause() : bench.play()), {
    kind: "primary",
  });
  const range = h("input", { type: "range", "aria-label": "Epoch shown" });
  const epoch = h("span", { class: "small muted number" });
  range.addEventListener("input", () => {
    bench.rewind(range.valueAsNumber);
    if (bench.active) attempt(() => bench.pause());
  });
  const refresh = () => {
    const label = bench.active ? "Pause" : bench.finished ? "Run again" : "Run";
    if (toggle.textContent !== label) fill(toggle, icon(bench.active ? "pause" : "play"), label);
    const newest = Math.max(...bench.runs.map((run) => run.epoch));
    range.max = `${newest}`;
    range.valueAsNumber = bench.rewound ?? newest;
    range.disabled = !newest;
    fillTrack(range);
    setText(epoch, `Epoch ${formatCount(range.valueAsNumber)}`);
  };
  bench.onChange(refresh);
  refresh();
  return h("div", { class: "lesson-transport" }, toggle, range, epoch);
}
