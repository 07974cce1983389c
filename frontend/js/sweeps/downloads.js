/** Links to a sweep's numbers. */

import { apiUrl } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";

const FILES = ["cells.csv", "curves.csv", "result.json"];

/** @param {import("../lib/study-run.js").StudyRun} run */
export function downloadsCard(run) {
  const links = h("div", { class: "row push" });
  run.on("reset", () => {
    if (!run.job) return;
    const trained = run.job.spec.method === "descent";
    const link = (/** @type {string} */ file) => {
      const properties = {
        class: "button small",
        href: apiUrl(run.path(`export/${file}`)),
        download: "",
      };
      return h("a", properties, icon("download"), file);
    };
    fill(links, FILES.filter((file) => trained || !file.startsWith("curves")).map(link));
  });
  return h("section", { class: "card card-head" }, h("h2", null, "Download"), links);
}
