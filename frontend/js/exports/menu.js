/** The menu that saves a job as files. */

import { apiUrl, jobPath } from "../lib/api.js";
import { download, fill, h } from "../lib/dom.js";
import { attempt, Refusal } from "../lib/notices.js";
import { button, popover } from "../lib/widgets.js";

/** @typedef {{id: string, spec: import("../lib/api.js").Json}} Exportable */
/** @typedef {[file: string, title: string, about: string]} Choice */

/** @type {Choice} */
const SPEC = ["spec.json", "Set-up", "Every setting, to run it again"];
/** @type {Choice[]} */
const FOR_A_RUN = [
  ["history.csv", "History", "The scores of every epoch"],
  ["result.safetensors", "Weights", "With the whole result, for descentlab.load"],
  ["predict.py", "Script", "Makes the same predictions with only NumPy"],
  ["result.json", "Result", "The scores, set-up and weights as text"],
];
/** @type {Choice[]} */
const FOR_A_STUDY = [
  ["cells.csv", "Scores", "A row for each model"],
  ["curves.csv", "Curves", "Each model's scores by epoch"],
  ["curves.json", "Curves as JSON", "The same, with a record for each model"],
  ["result.safetensors", "Everything", "The whole result, for descentlab.load"],
  ["result.json", "Result", "The scores, summaries and set-up as text"],
];

/** @param {Exportable} job */
function choicesFor({ spec }) {
  if (spec.kind === "train") return [SPEC, ...FOR_A_RUN];
  const trained = spec.method === "descent";
  return [SPEC, ...FOR_A_STUDY.filter(([file]) => trained || !file.startsWith("curves"))];
}

/** A plain link would hide the server's reason for a refusal. @param {string} id @param {string} file */
async function save(id, file) {
  const response = await fetch(apiUrl(jobPath(id, `export/${file}`))).catch(() => null);
  if (!response?.ok) {
    const problem = await response?.json().catch(() => null);
    throw new Refusal(problem?.message ?? "The file could not be fetched. Try again.");
  }
  const name = response.headers.get("Content-Disposition")?.split("''")[1];
  download(await response.blob(), name ? decodeURIComponent(name) : file);
}

/** A button for each of a job's files. @param {Exportable} job */
export function exportChoices(job) {
  return choicesFor(job).map(([file, title, about]) => {
    const choice = h(
      "button",
      { type: "button", class: "export-choice" },
      h("strong", null, title),
      h("code", null, file.slice(file.indexOf("."))),
      h("span", null, about),
    );
    choice.addEventListener("click", async () => {
      if (choice.ariaBusy) return;
      choice.ariaBusy = "true";
      await attempt(() => save(job.id, file));
      choice.ariaBusy = null;
    });
    return choice;
  });
}

/**
 * An Export button with its menu, for whichever job `current` gives when it is opened.
 * @param {() => Exportable | null} current
 * @param {{label?: string, kind?: string, iconOnly?: boolean}} [look] as for `button`
 */
export function exportButton(current, { label = "Export", ...look } = {}) {
  const opener = button(label, null, { icon: "download", ...look });
  const panel = popover(opener);
  panel.classList.add("export-menu");
  opener.addEventListener("click", () => {
    const job = current();
    fill(panel, job && exportChoices(job));
  });
  return h("span", { class: "export" }, opener, panel);
}

/**
 * The Export button of a page's run or study. It is hidden while there is none.
 * @param {import("../lib/job.js").JobFollower} run
 * @param {Parameters<typeof exportButton>[1]} [look]
 */
export function exportMenu(run, look) {
  const element = exportButton(() => run.job, look);
  const show = () => {
    element.hidden = !run.job;
  };
  run.on("reset", show);
  show();
  return element;
}
