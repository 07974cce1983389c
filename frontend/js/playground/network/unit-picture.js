/** One unit's activation over the inputs: a heatmap for two, and a curve for one. */

import { token } from "../../lib/theme.js";

import { level, picture, ramp } from "../../views/colours.js";

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("../../lib/api.js").Json | null | undefined} layer an entry of a frame's `units`
 * @param {number} unit
 * @param {import("./layout.js").Box} box
 * @param {string[] | null} classes for an output that is a probability, each class's colour token
 */
export function paintUnit(context, layer, unit, { x, y, width, height }, classes) {
  const [, rows = 0, columns] = layer?.shape ?? [];

  if (layer && columns) {
    // A lone output tells two classes apart, so it is neutral at one half.
    const centred = classes && layer.shape[0] === 1;
    const high = classes?.[centred ? 1 : unit] ?? "positive";
    const colours = ramp(classes?.[0] ?? "negative", high, 0.8);
    const start = unit * rows * columns;
    const image = picture(rows, columns, (row, column) => {
      const byte = layer.values[start + (rows - 1 - row) * columns + column];
      return colours[centred ? level(((byte - 128) / 64) * layer.scale[unit] - 1) : byte];
    });
    context.drawImage(image, x, y, width, height);
  } else {
    context.fillStyle = token(layer ? "zero" : "sunken");
    context.fillRect(x, y, width, height);
    context.beginPath();
    for (let at = 0; at < rows; at++) {
      const share = layer?.values[unit * rows + at] / 255;
      context.lineTo(x + (width * at) / (rows - 1), y + height * (0.9 - 0.8 * share));
    }
    context.lineWidth = 1.5;
    context.strokeStyle = token("accent");
    context.stroke();
  }
  context.lineWidth = 1;
  context.strokeStyle = token("line-strong");
  context.strokeRect(x + 0.5, y + 0.5, width - 1, height - 1);
}
