/** Turning numbers into coloured pixels. */

import { classToken, rgb, token } from "../lib/theme.js";
import { newContext } from "./canvas-view.js";

/** @type {Map<string, Uint32Array>} */
const ramps = new Map();
/** @type {Map<string, {context: CanvasRenderingContext2D, image: ImageData}>} */
const scratch = new Map();
const MOST_SCRATCH = 32;

/**
 * 256 packed pixels from one colour token, through the background at 128, to another.
 * @param {string} [low] @param {string} [high] @param {number} [strength] of the two ends
 */
export function ramp(low = "negative", high = "positive", strength = 1) {
  const key = `${token(low)}${token(high)}${token("zero")}${strength}`;
  const pixels =
    ramps.get(key) ??
    Uint32Array.from({ length: 256 }, (_, level) => {
      const share = Math.min(Math.abs(level - 128) / 127, 1) * strength;
      const end = rgb(level < 128 ? low : high);
      const [r, g, b] = rgb("zero").map((zero, i) => Math.round(zero + (end[i] - zero) * share));
      return (255 << 24) | (b << 16) | (g << 8) | r;
    });
  ramps.set(key, pixels);
  return pixels;
}

/** The place on a ramp of a value from −1 to 1. @param {number} signed */
export const level = (signed) => Math.round(128 + 127 * Math.max(-1, Math.min(1, signed || 0)));

/** A packed pixel as a CSS colour. @param {number} pixel */
export const cssColour = (pixel) =>
  `rgb(${pixel & 255} ${(pixel >> 8) & 255} ${(pixel >> 16) & 255})`;

/**
 * A small canvas of the given pixels. It is reused, so draw it before asking for the next.
 * @param {number} rows @param {number} columns
 * @param {(row: number, column: number) => number} pixelAt
 */
export function picture(rows, columns, pixelAt) {
  const key = `${rows}×${columns}`;
  if (scratch.size > MOST_SCRATCH) scratch.clear();
  const { context, image } = scratch.get(key) ?? {
    context: newContext(columns, rows),
    image: new ImageData(columns, rows),
  };
  scratch.set(key, { context, image });
  const pixels = new Uint32Array(image.data.buffer);
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++)
      pixels[row * columns + column] = pixelAt(row, column);
  }
  context.putImageData(image, 0, 0);
  return context.canvas;
}

/**
 * Which colour and marker each class has. The labels 0 to 9 keep their own when others are absent.
 * @param {unknown[]} classes
 */
export function classSlots(classes) {
  const digits = classes.every((label) => /^\d$/.test(`${label}`));
  return classes.map((label, index) => (digits ? Number(label) : index));
}

/** @param {unknown[]} classes */
export const classTokens = (classes) => classSlots(classes).map(classToken);
