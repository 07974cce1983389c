/** Public tables that come with the package, to try the page with. */

import { h } from "../lib/dom.js";
import { Refusal } from "../lib/notices.js";

/** @typedef {import("../lib/api.js").Json} Json */

export const SAMPLES = [
  {
    title: "Palmer penguins",
    file: "penguins.csv",
    about: "Three species, with categories and gaps",
    credit: "K. Gorman, T. Williams and W. Fraser (2014), Palmer Station LTER; CC0",
    reading: {},
  },
  {
    title: "Auto MPG",
    file: "auto-mpg.csv",
    about: "A number: the fuel use of 392 cars",
    credit: "R. Quinlan, UCI Machine Learning Repository; CC BY 4.0",
    reading: { types: { origin: "category" } },
  },
  {
    title: "Breast cancer",
    file: "breast-cancer.csv",
    about: "Two uneven classes, from 30 measurements",
    credit: "W. Wolberg, O. Mangasarian and N. Street, UCI Machine Learning Repository; CC BY 4.0",
    reading: {},
  },
].map((sample) => ({ ...sample, name: `${sample.title} (sample)` }));

/** @typedef {(typeof SAMPLES)[number]} Sample */

/** Open the visitor's copy of a sample, or make one. @param {import("./workspace.js").Workspace} workspace @param {Sample} sample */
export async function openSample(workspace, { name, file, reading }) {
  const own = workspace.tables.find((one) => one.name === name && one.editable && !one.member);
  if (own) return workspace.open(own.id);
  const response = await fetch(`samples/${file}`).catch(() => null);
  if (!response?.ok) throw new Refusal("The sample could not be loaded. Check the connection.");
  return workspace.upload(new File([await response.blob()], name), reading);
}

/** @param {Json} table */
export function creditFor(table) {
  const sample = SAMPLES.find(({ name }) => name === table.name);
  if (!sample) return null;
  const link = h("a", { href: `samples/${sample.file}`, download: sample.file }, sample.file);
  return h("p", { class: "small muted" }, `Data by ${sample.credit}. Download `, link, ".");
}
