/** K(x, ·): how a step that is taken for one point moves the output everywhere else. */

import { api } from "../lib/api.js";
import { Chart, plotText } from "../lib/chart.js";
import { h, setText } from "../lib/dom.js";
import { formatCount, formatNumber, inputName } from "../lib/format.js";
import { showError } from "../lib/notices.js";
import { token } from "../lib/theme.js";
import { oneAtATime } from "../lib/timing.js";
import { button } from "../lib/widgets.js";
import { listPoints } from "../views/points.js";
import { SurfaceView } from "../views/surface.js";
import { caption, card, FITS, panel } from "./parts.js";

/** @typedef {import("../lib/api.js").Json} Json */

/** @param {Json} kernels @param {Json} points @param {number} x @param {string} finite the name of the network's curve */
function curveFigure(kernels, points, x, finite) {
  const [low, high] = points.bounds.x;
  /** @param {number[]} y @param {string} name @param {string} colour */
  const curve = (y, name, colour) => ({
    y,
    name,
    x0: low,
    dx: (high - low) / (y.length - 1),
    mode: "lines",
    line: { color: token(colour) },
  });
  const limit = FITS.infinite;
  const line = { color: token("muted"), width: 1, dash: "dot" };
  return {
    data: [
      curve(kernels.empirical, finite, FITS.network.colour),
      ...(kernels.infinite ? [curve(kernels.infinite, limit.title, limit.colour)] : []),
    ],
    layout: {
      xaxis: { title: { text: plotText(inputName(points.input_names[0])) } },
      yaxis: { title: { text: "K(x, ·)" } },
      shapes: [{ type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line }],
      showlegend: true,
    },
  };
}

/** @param {import("./comparison.js").Comparison} comparison */
export function similarityCard(comparison) {
  const chart = new Chart("The kernel between the picked point and every other");
  chart.element.style.setProperty("--chart-height", "220px");
  chart.onClick(({ x }) => comparison.pick([x, comparison.picked?.[1] ?? 0]));
  const planes = ["empirical", "infinite"].map((name) => {
    const scene = { signed: true, showTest: false };
    const view = new SurfaceView(scene, `The ${name} kernel around the picked point`);
    view.onPick(({ place, point }) => comparison.pick(point?.place ?? place));
    return { name, view, ...panel(FITS.infinite.title, view.element) };
  });
  const both = h(
    "div",
    { class: "columns panels pickable around" },
    ...planes.map((p) => p.element),
  );
  const about = caption();
  const ends = ["Lowest K", h("span", { class: "ramp" }), "highest"];
  const key = h("div", { class: "legend" }, h("span", null, ends));
  const pickAny = () => {
    const training = listPoints(comparison.points ?? {}).filter(({ part }) => part === "train");
    comparison.pick(training[Math.floor(Math.random() * training.length)]?.place ?? null);
  };
  const tools = [button("Pick a point", pickAny, { icon: "dice", kind: "quiet small" })];
  const element = card("What one point teaches", tools, about, chart.element, both, key);

  /** @param {Json} kernels @param {Json} points @param {number[]} mark @param {number} width */
  const draw = (kernels, points, mark, width) => {
    const finite = `Width ${formatCount(width)}`;
    const onPlane = points.input_names.length === 2;
    chart.element.hidden = onPlane;
    both.hidden = key.hidden = !onPlane;
    if (!onPlane) return chart.draw(() => curveFigure(kernels, points, mark[0], finite));
    setText(planes[0].heading, finite);
    for (const { name, view, element: figure, note } of planes) {
      const values = kernels[name];
      figure.hidden = !values;
      if (!values) continue;
      const surface = { values, shape: [values.length, values.length, 1], bounds: points.bounds };
      const range = [Math.min(...values.flat()), Math.max(...values.flat())];
      view.set({ points, surface, mark, range });
      setText(note, range.map((end) => formatNumber(end, 2)).join(" to "));
    }
  };

  let shown = "";
  const refresh = oneAtATime(async () => {
    const { run, points, picked, picture } = comparison;
    element.hidden = !picture || !points?.bounds;
    if (!picture || !points?.bounds || !picked) {
      setText(
        about,
        "Click a point in a fit above to see K(x, ·): how learning it moves the rest.",
      );
      chart.element.hidden = both.hidden = key.hidden = true;
      shown = "";
      return;
    }
    const [x, { width }] = [picked.slice(0, points.input_names.length), picture.cell];
    const query = new URLSearchParams([["width", width], ...x.map((value) => ["x", `${value}`])]);
    const path = `${run.path("comparison/similarity")}?${query}`;
    if (path === shown) return;
    const kernels = await api.get(path).catch(showError);
    if (!kernels || points !== comparison.points) return;
    shown = path;
    const place = x.map((value) => formatNumber(value)).join(", ");
    setText(
      about,
      `At the start, a step that raises the output at x = (${place}) raises it elsewhere in proportion to K(x, ·).`,
    );
    draw(kernels, points, picked, width);
  });
  comparison.on("picture", refresh);
  comparison.on("pick", refresh);
  return element;
}
