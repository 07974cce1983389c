/** The starting kernel's eigenvalues, and how fast each eigen-direction is learnt. */

import { Chart } from "../lib/chart.js";
import { formatCount } from "../lib/format.js";
import { classColour, token } from "../lib/theme.js";
import { caption, card, FITS, logAxis } from "./parts.js";

/** @typedef {import("../lib/api.js").Json} Json */

const FOLLOWED = [1, 2, 4, 10, 30];

/** @param {Json} picture */
function spectrumFigure(picture) {
  /** @param {string} prefix @param {string} name @param {string} colour */
  const trace = (prefix, name, colour) => ({
    x: picture[`${prefix}directions`],
    y: picture[`${prefix}eigenvalues`],
    name,
    mode: "lines+markers",
    line: { color: token(colour), width: 1.5 },
    marker: { size: 4 },
  });
  const { title, colour } = FITS.infinite;
  const data = [
    trace("", `Width ${formatCount(picture.cell.width)}`, FITS.network.colour),
    ...(picture.infinite ? [trace("infinite_", title, colour)] : []),
  ];
  const [directions, eigenvalues] = [data.flatMap(({ x }) => x), data.flatMap(({ y }) => y)];
  const [xaxis, yaxis] = [logAxis("Direction", directions), logAxis("Eigenvalue λ", eigenvalues)];
  return { data, layout: { xaxis, yaxis, showlegend: true } };
}

/** @param {Json} picture */
function learningFigure({ directions, steps, linearized_learnt, network_learnt }) {
  const places = FOLLOWED.map((wanted) =>
    directions.findIndex((/** @type {number} */ d) => d >= wanted),
  );
  const data = places.flatMap((at, index) => {
    if (at < 0) return [];
    const [name, color] = [`${directions[at]}`, classColour(index)];
    const shared = { x: steps.slice(1), name, legendgroup: name };
    /** @param {number[][]} learnt */
    const shares = (learnt) => learnt.slice(1).map((row) => row[at]);
    const marker = { color, size: 5 };
    return [
      { ...shared, y: shares(linearized_learnt), mode: "lines", line: { color, width: 1.5 } },
      { ...shared, y: shares(network_learnt), mode: "markers", marker, showlegend: false },
    ];
  });
  const yaxis = { title: { text: "Share learnt" }, range: [-0.15, 1.15], tickformat: ".0%" };
  const legend = {
    title: { text: "Direction", font: { size: 11 } },
    itemwidth: 30,
    tracegroupgap: 0,
  };
  return { data, layout: { xaxis: logAxis("Step", steps), yaxis, legend, showlegend: true } };
}

const CARDS = [
  {
    title: "The kernel's spectrum",
    figure: spectrumFigure,
    about: "Each direction is a pattern over the training rows. Smooth ones tend to come first.",
  },
  {
    title: "How fast each direction is learnt",
    figure: learningFigure,
    leastMoments: 2,
    about: "Lines are the linearisation's 1 − (1 − ηλ/n)ᵗ. Dots are measured on the network.",
  },
];

/** @param {import("./comparison.js").Comparison} comparison */
export function spectrumCards(comparison) {
  return CARDS.map(({ title, figure, about, leastMoments = 1 }) => {
    const chart = new Chart(title);
    const element = card(title, chart.downloadButtons(), chart.element, caption(about));
    comparison.on("picture", () => {
      const { picture } = comparison;
      element.hidden = !picture || picture.steps.length < leastMoments;
      if (picture && !element.hidden) chart.draw(() => figure(picture));
    });
    return element;
  });
}
