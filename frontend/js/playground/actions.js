/** Keeping, sharing and saving the run, and taking its set-up to the NTK page. */

import { exportChoices } from "../exports/menu.js";
import { copyLink } from "../lib/copy-link.js";
import { fill, h, setText } from "../lib/dom.js";
import { linkTo } from "../lib/link.js";
import { attempt } from "../lib/notices.js";
import { shareControl } from "../lib/share.js";
import { button, popover } from "../lib/widgets.js";
import { saveAnimation, savePicture } from "./pictures.js";
import { reproducible } from "./setup.js";

/** @typedef {import("./stage.js").Stage} Stage */

/** @param {Stage} stage @param {import("./output-panel.js").OutputPanel} output @param {import("../lib/chart.js").Chart} chart */
export function actions(stage, output, chart) {
  const { run } = stage;
  const state = h("p", { class: "saved-state" });
  const keep = button("Keep", () => run.patch({ scratch: false }), {
    icon: "keep",
    kind: "small",
    help: "Keep this run on the Runs page, where you can name it.",
  });
  const compare = h("a", { class: "button small", href: "ntk.html" }, "Compare with NTK");
  compare.dataset.help =
    "Train this network beside its linearisation and its infinite-width limit.";
  const refresh = async () => {
    const { job } = run;
    keep.disabled = !job?.scratch || !job.editable;
    if (!job) return setText(state, "No run yet.");
    const name = job.name ? `“${job.name}”` : "This run";
    const kept = job.editable ? `${name} is kept on the Runs page.` : `${name} is shared with you.`;
    setText(state, job.scratch && job.editable ? "Scratch run: it expires unless kept." : kept);
    compare.href = await linkTo("ntk.html", { spec: reproducible(job.spec) });
  };
  for (const event of ["job", "reset"]) run.on(event, refresh);
  refresh();
  const buttons = [keep, ...shareMenu(stage), ...exportMenu(stage, output, chart), compare];
  return [state, h("div", { class: "action-buttons" }, buttons)];
}

/** @param {Stage} stage */
function shareMenu({ run }) {
  const link = copyLink("Link to this set-up");
  const watching = shareControl();
  const refresh = async () => {
    watching.setJob(run.job);
    const address = await linkTo("./", { spec: run.job && reproducible(run.job.spec) });
    link.box.value = new URL(address, document.baseURI).href;
  };
  for (const event of ["job", "reset"]) run.on(event, refresh);
  const opener = button("Share", null, { kind: "small" });
  const about =
    "The link holds the whole set-up, drawn points and changes included, so it gives the same run.";
  const note = h("p", { class: "small muted" }, about);
  return [
    opener,
    popover(opener, h("div", { class: "menu" }, note, link.box, link.button, watching.element)),
  ];
}

/** @param {Stage} stage @param {import("./output-panel.js").OutputPanel} output @param {import("../lib/chart.js").Chart} chart */
function exportMenu(stage, output, chart) {
  const progress = h("progress", { hidden: true, "aria-label": "Recording the animation" });
  const picture = choice(
    "Surface",
    ".png",
    "The output at the epoch shown",
    () => stage.frame && savePicture(output.views, stage.frame),
  );
  const video = choice(
    "Training",
    "video",
    "The surface from the first epoch to the last",
    async () => {
      if (!progress.hidden) return;
      progress.hidden = false;
      await saveAnimation(output.views, stage.run, (share) => {
        progress.value = share;
      }).finally(() => {
        progress.hidden = true;
      });
    },
  );
  const curves = choice("Curves", ".svg", "The chart, with any pinned runs", () =>
    chart.download("svg"),
  );
  const opener = button(
    "Export",
    () => {
      const { frame, run } = stage;
      picture.hidden = !frame?.surface;
      video.hidden = picture.hidden || !run.epoch;
      fill(panel, picture, video, progress, curves, run.job && exportChoices(run.job));
    },
    { kind: "small" },
  );
  const panel = popover(opener);
  panel.classList.add("export-menu");
  return [opener, panel];
}

/** @param {string} title @param {string} format @param {string} about @param {() => unknown} save */
const choice = (title, format, about, save) =>
  h(
    "button",
    { type: "button", class: "export-choice", onclick: () => attempt(save) },
    h("strong", null, title),
    h("code", null, format),
    h("span", null, about),
  );
