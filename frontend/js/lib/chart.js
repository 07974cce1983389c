/** Plotly charts in the page's theme. Plotly itself loads when the first one is drawn. */

import { download, h } from "./dom.js";
import { Refusal, showError } from "./notices.js";
import { onThemeChange, token } from "./theme.js";
import { oneAtATime } from "./timing.js";
import { button } from "./widgets.js";

/** @typedef {import("./api.js").Json} Json */
/** @typedef {{data: Json[], layout?: Json}} Figure */

/** @type {Promise<any> | null} */
let loading = null;

function loadPlotly() {
  loading ??= new Promise((resolve, reject) => {
    const onload = () => resolve(Reflect.get(window, "Plotly"));
    const onerror = () => {
      loading = null;
      reject(new Refusal("The charts could not be loaded. Check the connection."));
    };
    document.head.append(h("script", { src: "vendor/plotly.min.js", onload, onerror }));
  });
  return loading;
}

/** Plotly reads tags and `%{}` in its text: pass every name from a user through this. @param {unknown} text */
export const plotText = (text) =>
  String(text).replace(/[&<>%]/g, (char) => `&#${char.charCodeAt(0)};`);

function template() {
  const axis = {
    gridcolor: token("line"),
    linecolor: token("line-strong"),
    zeroline: false,
    automargin: true,
    exponentformat: "power",
    title: { standoff: 6, font: { size: 12 } },
  };
  return {
    layout: {
      font: { family: token("font"), size: 11, color: token("muted") },
      paper_bgcolor: token("card"),
      plot_bgcolor: token("card"),
      colorway: Array.from({ length: 10 }, (_, index) => token(`class-${index}`)),
      margin: { l: 44, r: 12, t: 12, b: 36 },
      xaxis: axis,
      yaxis: axis,
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", bgcolor: "rgba(0,0,0,0)" },
      hoverlabel: {
        bgcolor: token("card"),
        bordercolor: token("line-strong"),
        font: { family: token("font"), color: token("text") },
      },
    },
  };
}

/** Its height is the CSS variable `--chart-height`. Use no WebGL traces: they need `eval`. */
export class Chart {
  /** @type {(() => Figure) | null} */
  #figure = null;
  #plot = h("div");
  #size = { width: 0, height: 0 };
  #alive = new AbortController();
  /** @type {((point: Json) => void) | null} */
  #onClick = null;
  #listening = false;
  #observer = new ResizeObserver(([{ contentRect }]) => {
    this.#size = { width: Math.floor(contentRect.width), height: Math.floor(contentRect.height) };
    this.#render();
  });

  /** @param {string} label what the chart shows, for screen readers and file names */
  constructor(label) {
    this.label = label;
    this.element = h("div", { class: "chart", role: "img", "aria-label": label }, this.#plot);
    this.#observer.observe(this.element);
    onThemeChange(this.#render, this.#alive.signal);
  }

  /**
   * Show a figure. The function is called again when the theme or size changes, so read colours
   * inside it. Calls are merged, and a hidden chart waits until it is shown.
   * @param {() => Figure} figure
   */
  draw(figure) {
    this.#figure = figure;
    return this.#render();
  }

  /** @param {(point: Json) => void} listener given Plotly's point, with its `customdata` */
  onClick(listener) {
    this.#onClick = listener;
  }

  #render = oneAtATime(async () => {
    if (!this.#figure || !this.#size.width) return;
    const plotly = await loadPlotly().catch(showError);
    if (!plotly || !this.#size.width || this.#alive.signal.aborted) return;
    const { data, layout } = this.#figure();
    const themed = { template: template(), ...this.#size, ...layout };
    const plot = await plotly.react(this.#plot, data, themed, {
      displayModeBar: false,
      showTips: false,
    });
    if (this.#listening) return;
    this.#listening = true;
    plot.on("plotly_click", (/** @type {Json} */ event) => this.#onClick?.(event.points[0]));
  });

  /** @param {"svg" | "png"} format */
  async download(format) {
    if (!this.#figure) throw new Refusal("There is nothing to save yet.");
    const plotly = await loadPlotly();
    const { data, layout } = this.#figure();
    const image = await plotly.toImage(
      { data, layout: { template: template(), ...layout } },
      { format, width: 900, height: 540, scale: format === "png" ? 2 : 1 },
    );
    download(image, `${this.label.toLowerCase().replace(/\W+/g, "-")}.${format}`);
  }

  /** "SVG" and "PNG" buttons for a card's head. */
  downloadButtons() {
    return /** @type {const} */ (["svg", "png"]).map((format) =>
      button(format.toUpperCase(), () => this.download(format), {
        icon: "download",
        kind: "quiet small",
      }),
    );
  }

  /** Free a chart that has left the page for good. */
  destroy() {
    this.#alive.abort();
    this.#observer.disconnect();
    if (this.#listening) loading?.then((plotly) => plotly.purge(this.#plot));
  }
}
