/** Where each part of the network diagram goes, and which part lies under a pointer. */

/** @typedef {import("../../lib/api.js").Json} Json */
/** @typedef {{x: number, y: number, width: number, height: number}} Box */
/**
 * @typedef {object} Column
 * @property {number} units
 * @property {Box} box around all of it
 * @property {Box[]} slots the places for squares; the inputs have one for each feature on offer
 * @property {Box[] | null} nodes each unit's square, or null if the layer is too wide for them
 */
/**
 * A unit, by column (0 is the inputs), and perhaps one of the weights that lead to it.
 * @typedef {{column: number, unit: number, input?: number}} Target
 */

export const MOST_NODES = 16;
export const NAME_WIDTH = 40;
const CAPTION = 18;
const [LARGEST_NODE, LARGEST_PITCH, BAR_WIDTH, EDGE_REACH] = [54, 72, 10, 4];

/**
 * @param {number[]} sizes units in each column
 * @param {{offered: number, used: number[]} | null} features which slots the inputs have
 * @param {number} width @param {number} height
 * @returns {Column[]}
 */
export function layOut(sizes, features, width, height) {
  const counts = sizes.map((units, column) =>
    column === 0 && features ? features.offered : units,
  );
  return counts.map((count, column) => {
    const units = sizes[column];
    // The inputs sit to the right of their column's middle, to leave room for their names.
    const centre =
      ((column + 0.5) * width) / sizes.length + (column ? 0 : 0.17 * (width / sizes.length));
    if (count > MOST_NODES) {
      const box = {
        x: centre - BAR_WIDTH / 2,
        y: 0.12 * height,
        width: BAR_WIDTH,
        height: 0.76 * height,
      };
      return { units, box, slots: [], nodes: null };
    }
    const pitch = Math.min(LARGEST_PITCH, height / count);
    const side = Math.floor(Math.min(LARGEST_NODE, 0.84 * pitch, (0.36 * width) / sizes.length));
    const slots = Array.from({ length: count }, (_, slot) => ({
      x: Math.max(NAME_WIDTH, Math.round(centre - side / 2)),
      y: Math.round(height / 2 + (slot - (count - 1) / 2) * pitch - side / 2),
      width: side,
      height: side,
    }));
    const box = { ...slots[0], height: slots[count - 1].y + side - slots[0].y };
    return {
      units,
      box,
      slots,
      nodes: column === 0 && features ? features.used.map((slot) => slots[slot]) : slots,
    };
  });
}

/** The box of the weight matrix between two columns. @param {Column} from @param {Column} to @returns {Box} */
export function matrixBox(from, to) {
  const left = from.box.x + from.box.width;
  // Sides grow with the logarithm of the units, so that 512 × 2 and 32 × 32 are both legible.
  const share = (/** @type {number} */ units) => Math.min(1, Math.log2(2 * units) / 8);
  const width = (to.box.x - left - 14) * share(from.units);
  const height = (Math.max(from.box.height, to.box.height) - 2 * CAPTION) * share(to.units);
  const middle = to.box.y + to.box.height / 2;
  return { x: (left + to.box.x - width) / 2, y: middle - height / 2, width, height };
}

/** @param {Box} box */
export const middleOf = (box) => box.y + box.height / 2;

/** The weight under a pointer. @param {Column[]} columns @param {Json[]} weights a frame's @param {number[]} pointer @returns {Target | null} */
export function weightAt(columns, weights, [x, y]) {
  const column = columns.findIndex(({ box }) => box.x > x);
  if (column < 1) return null;
  const [from, to] = [columns[column - 1], columns[column]];
  if (!from.nodes || !to.nodes) {
    const box = matrixBox(from, to);
    const [down, across] = [(y - box.y) / box.height, (x - box.x) / box.width];
    if (Math.min(down, across) < 0 || Math.max(down, across) >= 1) return null;
    // A large matrix arrives thinned, so only some rows and columns can be read.
    const [rowStep, columnStep] = weights[column - 1].step;
    const unit = rowStep * Math.floor((down * to.units) / rowStep);
    return { column, unit, input: columnStep * Math.floor((across * from.units) / columnStep) };
  }
  const left = from.box.x + from.box.width;
  const along = (x - left) / (to.box.x - left);
  const eased = along * along * (3 - 2 * along);
  /** @type {Target | null} */
  let nearest = null;
  let least = along < 0 ? 0 : EDGE_REACH;
  for (const [unit, end] of to.nodes.entries()) {
    for (const [input, start] of from.nodes.entries()) {
      const distance = Math.abs(middleOf(start) + eased * (middleOf(end) - middleOf(start)) - y);
      if (distance < least) [nearest, least] = [{ column, unit, input }, distance];
    }
  }
  return nearest;
}
