/** Numbers and names as people read them. A missing number is a dash. */

/** @typedef {number | null | undefined} Maybe */

/** @param {Maybe} value @returns {value is number} */
const known = (value) => Number.isFinite(value);

/** @param {Maybe} value @param {number} [digits] significant digits */
export function formatNumber(value, digits = 3) {
  if (!known(value)) return "–";
  const size = Math.abs(value);
  if (size === 0) return "0";
  const plain = size >= 10 ** digits - 0.5 ? formatCount(value) : value.toPrecision(digits);
  const text = size < 1e-4 || size >= 1e7 ? value.toExponential(digits - 1) : plain;
  return text.replace("e+", "e").replaceAll("-", "−");
}

/** @param {Maybe} share from 0 to 1 @param {number} [decimals] */
export const formatPercent = (share, decimals = 1) =>
  known(share) ? `${(100 * share).toFixed(decimals)}%` : "–";

const counts = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** @param {Maybe} count */
export const formatCount = (count) => (known(count) ? counts.format(count) : "–");

/** "1 unit", "2 units". @param {number} count @param {string} noun */
export const plural = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {Maybe} seconds */
export function formatDuration(seconds) {
  if (!known(seconds)) return "–";
  if (seconds < 90) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** @type {Map<unknown, string>} */
const NAMES = new Map(
  Object.entries({
    relu: "ReLU",
    leaky_relu: "Leaky ReLU",
    gelu: "GELU",
    sgd: "SGD",
    xor: "XOR",
    step: "Step function",
    ntk: "NTK",
    randn: "N(0, 1)",
    normalized: "N(0, 1) / √inputs",
    binary_cross_entropy: "Binary cross-entropy",
    softmax_cross_entropy: "Softmax cross-entropy",
    auto_mpg: "Auto MPG",
    mnist: "MNIST",
    mnist_sample: "MNIST sample",
    float32: "float32",
    float64: "float64",
    x1: "x₁",
    x2: "x₂",
    "x1^2": "x₁²",
    "x2^2": "x₂²",
    "x1*x2": "x₁x₂",
    "sin(x1)": "sin x₁",
    "sin(x2)": "sin x₂",
  }),
);

/** A spec's value in words: "leaky_relu" is "Leaky ReLU". @param {unknown} value */
export function nameOf(value) {
  const words = String(value).replaceAll("_", " ");
  return NAMES.get(value) ?? words.charAt(0).toUpperCase() + words.slice(1);
}

/** An input's name: "x1" is "x₁", and a table's column stays as it is. @param {string} name */
export const inputName = (name) => (/x[12]/.test(name) && NAMES.get(name)) || name;
