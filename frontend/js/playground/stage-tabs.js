/** The centre card: the network, and the other views of it as tabs. */

import { VIEWS } from "../insight/index.js";
import { fill, h } from "../lib/dom.js";
import { tabs } from "../lib/widgets.js";

/** @param {import("./stage.js").Stage} stage @param {import("./network/panel.js").NetworkPanel} network the first tab, which stays mounted */
export function stageTabs(stage, network) {
  const items = ["Network", ...VIEWS.map(({ title }) => title)].map((title) => ({
    title,
    panel: h("div", { class: "stage-panel", tabindex: 0 }),
  }));
  items[0].panel.append(network.element);
  let mounted = new AbortController();
  const bar = tabs("Views of the network", items, (index) => {
    mounted.abort();
    mounted = new AbortController();
    network.depth.hidden = index > 0;
    if (!index) return;
    const { panel } = items[index];
    fill(panel, VIEWS[index - 1].mount(stage, mounted.signal));
    mounted.signal.addEventListener("abort", () => fill(panel));
  });
  return [
    h("div", { class: "tab-bar" }, bar.element, network.depth),
    ...items.map(({ panel }) => panel),
  ];
}
