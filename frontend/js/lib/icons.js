/** Line icons on a 24-unit grid. */

const PATHS = {
  play: "M8 5.5v13l11-6.5z",
  pause: "M8 5.5v13h1.5v-13zM14.5 5.5v13H16v-13z",
  step: "M6 6v12l9-6zM19 6v12",
  stop: "M7 7h10v10H7z",
  reset: "M4 4v5h5M4.5 9A8 8 0 1 1 4 13",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  close: "M6 6l12 12M18 6 6 18",
  check: "m5 13 4.5 4.5L19 7",
  download: "M12 4v11m-5-4 5 5 5-5M5 20h14",
  upload: "M12 16V5M7 9l5-5 5 5M5 20h14",
  link: "m9 15 6-6M11 6l1-1a4.95 4.95 0 0 1 7 7l-1 1M13 18l-1 1a4.95 4.95 0 0 1-7-7l1-1",
  open: "M7 17 17 7M8 7h9v9",
  fork: "M3 17h18M6 17c6 0 4-10 11-10h4m-3-3 3 3-3 3",
  pin: "M9 4h6l-.5 6 3.5 4H6l3.5-4zM12 14v7",
  keep: "M7 4h10v16l-5-4-5 4z",
  dice: "M6 4h12a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2M8.5 8.5h.01M12 12h.01M15.5 15.5h.01",
  pencil: "m4 20 1-5L16 4l4 4L9 19zM13 7l4 4",
  eraser: "M20 20H9l-5-5L14 5l6 6-9 9M8.5 10.5l6 6",
  undo: "M8 5 4 9l4 4M4 9h10a5 5 0 0 1 0 10h-4",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  ring: "M12 4a8 8 0 1 0 .01 0",
  spiral: "M12 12a2 2 0 0 1 4 0 4 4 0 0 1-8 0 6 6 0 0 1 12 0 8 8 0 0 1-16 0",
  table: "M4 5h16v14H4zM4 10h16M10 5v14",
  car: "M3 16v-4l3-5h9l3 4 3 1v4h-2M9 16h6M3 16h2m2-2a2 2 0 1 0 .01 0M17 14a2 2 0 1 0 .01 0",
  sliders: "M4 7h9m4 0h3M4 17h3m4 0h9M15 5a2 2 0 1 0 .01 0M9 15a2 2 0 1 0 .01 0",
  theme: "M12 4a8 8 0 1 0 .01 0M12 4v16M12 8h6.5M12 12h8M12 16h6.5",
};
const SOLID = ["play", "pause", "stop"];
const SVG = "http://www.w3.org/2000/svg";

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const path = document.createElementNS(SVG, "path");
  path.setAttribute("d", PATHS[name]);
  if (SOLID.includes(name)) path.setAttribute("fill", "currentColor");
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.append(path);
  return svg;
}
