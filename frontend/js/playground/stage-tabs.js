/** The centre card: the network, and the other views of it as tabs. */

import { VIEWS } from "../insight/index.js";
import { fill, h } from "../lib/dom.js";
import { tabs } from "../lib/widgets.js";
import { NOTHING_DRAWN } from "./network/panel.js";

/** @param {import("./stage.js").Stage} stage @param {import("./network/panel.js").NetworkPanel} network the first tab, which stays mounted */
export function stageTabs(stage, network) {
  const items = ["Network", ...VIEWS.map(({ title }) => title)].map((title) => ({
    title,
    panel: h("div", { class: "stage-panel", tabindex: 0 }),
  }));
  items[0].panel.append(network.element);
  let mounted = new AbortController();
  let shown = { index: 0, vacant: true };
  const show = (index = shown.index) => {
    const vacant = !stage.run.job;
    if (index === shown.index && vacant === shown.vacant) return;
    shown = { index, vacant };
    mounted.abort();
    mounted = new AbortController();
    network.depth.hidden = index > 0;
    if (!index) return;
    const { panel } = items[index];
    if (vacant) fill(panel, h("p", { class: "empty" }, NOTHING_DRAWN));
    else fill(panel, VIEWS[index - 1].mount(stage, mounted.signal));
    mounted.signal.addEventListener("abort", () => fill(panel));
  };
  const bar = tabs("Views of the network", items, show);
  stage.run.on("reset", () => show());
  return [
    h("div", { class: "tab-bar" }, bar.element, network.depth),
    ...items.map(({ panel }) => panel),
  ];
}
