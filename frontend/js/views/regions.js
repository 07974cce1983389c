/** Marching squares: where a field on a grid is positive, as paths in grid units. */

const CORNERS = [
  [0, 0],
  [1, 0],
  [1, 1],
  [0, 1],
];

/**
 * A confident network's lead jumps between neighbours, but its logit is nearly straight there.
 * @param {number} lead
 */
const logit = (lead) => Math.atanh(0.998 * Math.max(-1, Math.min(1, lead)));

/**
 * @param {Float32Array} field from −1 to 1, row by row
 * @param {number} rows @param {number} columns
 * @returns {{area: Path2D, edge: Path2D}}
 */
export function positiveRegion(field, rows, columns) {
  const area = new Path2D();
  const edge = new Path2D();
  for (let row = 0; row < rows - 1; row++) {
    let run = 0;
    for (let column = 0; column < columns; column++) {
      const at = row * columns + column;
      const below = at + columns;
      const inside =
        column < columns - 1
          ? +(field[at] > 0) + +(field[at + 1] > 0) + +(field[below + 1] > 0) + +(field[below] > 0)
          : 0;
      if (inside === 4) {
        run++;
        continue;
      }
      if (run) area.rect(column - run, row, run, 1);
      run = 0;
      if (!inside) continue;
      const values = [field[at], field[at + 1], field[below + 1], field[below]];
      addCell(area, edge, column, row, values);
    }
  }
  return { area, edge };
}

/**
 * Walk round a cell that the boundary crosses, keeping inside corners and the crossings.
 * @param {Path2D} area @param {Path2D} edge @param {number} x @param {number} y
 * @param {number[]} values at the corners
 */
function addCell(area, edge, x, y, values) {
  const start = values.findIndex((value) => value > 0);
  area.moveTo(x + CORNERS[start][0], y + CORNERS[start][1]);
  for (let side = start; side < start + 4; side++) {
    const [here, next] = [values[side % 4], values[(side + 1) % 4]];
    const [[x0, y0], [x1, y1]] = [CORNERS[side % 4], CORNERS[(side + 1) % 4]];
    if (here > 0 !== next > 0) {
      const share = logit(here) / (logit(here) - logit(next));
      const [crossX, crossY] = [x + x0 + share * (x1 - x0), y + y0 + share * (y1 - y0)];
      area.lineTo(crossX, crossY);
      if (here > 0) edge.moveTo(crossX, crossY);
      else edge.lineTo(crossX, crossY);
    }
    if (next > 0) area.lineTo(x + x1, y + y1);
  }
}
