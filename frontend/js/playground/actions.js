/** Keeping, sharing and saving the run, and taking its set-up to the NTK page. */

import { h, setText } from "../lib/dom.js";
import { linkTo } from "../lib/link.js";
import { toast } from "../lib/notices.js";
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
    if (!job) return;
    const name = job.name ? `“${job.name}”` : "This run";
    const kept = job.editable ? `${name} is kept on the Runs page.` : `${name} is shared with you.`;
    setText(
      state,
      job.scratch && job.editable ? "Scratch run: it expires unless you keep it." : kept,
    );
    compare.href = await linkTo("ntk.html", { spec: reproducible(job.spec) });
  };
  for (const event of ["job", "reset"]) run.on(event, refresh);
  return [
    h("div", { class: "row" }, keep, shareMenu(stage), saveMenu(stage, output, chart), compare),
    state,
  ];
}

/** @param {Stage} stage */
function shareMenu({ run }) {
  const address = h("input", { type: "text", readonly: true, "aria-label": "Link to this set-up" });
  const fillAddress = async () => {
    const link = await linkTo("./", { spec: run.job && reproducible(run.job.spec) });
    address.value = new URL(link, document.baseURI).href;
  };
  const copy = async () => {
    await fillAddress();
    address.select();
    // A class server on plain HTTP is no secure context, so it has no clipboard API.
    await navigator.clipboard?.writeText(address.value);
    toast(navigator.clipboard ? "Link copied." : "The link is selected: copy it now.", "good");
  };
  const opener = button("Share", fillAddress, { kind: "small" });
  const about =
    "The link holds the whole set-up, drawn points and changes included, so it gives the same run.";
  const menu = h(
    "div",
    { class: "menu" },
    h("p", { class: "small muted" }, about),
    address,
    button("Copy link", copy, { icon: "link" }),
  );
  return [opener, popover(opener, menu)];
}

/** @param {Stage} stage @param {import("./output-panel.js").OutputPanel} output @param {import("../lib/chart.js").Chart} chart */
function saveMenu(stage, output, chart) {
  const progress = h("progress", { hidden: true, "aria-label": "Recording the animation" });
  const picture = button(
    "Surface as PNG",
    () => stage.frame && savePicture(output.views, stage.frame),
  );
  const animation = button("Training as a video", async () => {
    if (!progress.hidden) return;
    progress.hidden = false;
    try {
      await saveAnimation(output.views, stage.run, (share) => {
        progress.value = share;
      });
    } finally {
      progress.hidden = true;
    }
  });
  const enable = () => {
    picture.disabled = !stage.frame?.surface;
    animation.disabled = picture.disabled || !stage.run.epoch;
  };
  const opener = button("Save", enable, { kind: "small" });
  const curves = h(
    "div",
    { class: "row" },
    h("span", { class: "small muted" }, "Curves"),
    chart.downloadButtons(),
  );
  return [
    opener,
    popover(opener, h("div", { class: "menu" }, picture, animation, progress, curves)),
  ];
}
