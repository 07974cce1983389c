/** The Digits page: train on MNIST, look inside the network, and draw for it. */

import { api } from "../lib/api.js";
import { byId, fill, h } from "../lib/dom.js";
import { SpecForm } from "../lib/form.js";
import { readLink, writeLink } from "../lib/link.js";
import { attempt, Refusal } from "../lib/notices.js";
import { withoutDefaults } from "../lib/schema.js";
import { TrainRun } from "../lib/train-run.js";
import { trainButton, watchable } from "../views/run-bar.js";
import { mnistDownload } from "./download.js";
import { resultCards } from "./results.js";
import { settingFields } from "./settings.js";

/** @typedef {import("../lib/api.js").Json} Json */

/** @param {Json | null | undefined} spec */
const isForThisPage = (spec) =>
  (spec?.kind ?? "train") === "train" && /^mnist/.test(spec?.data?.source);

/** @type {Json[]} */
const presets = (await api.get("presets")).filter((/** @type {Json} */ { spec }) =>
  isForThisPage(spec),
);
const form = new SpecForm(presets[0].spec);
const run = new TrainRun({ points: false, judged: true });
const download = mnistDownload(form);

async function train() {
  try {
    if (form.get("data.source") === "mnist") await download.ensure();
    await run.start(watchable(form));
  } catch (error) {
    form.showRefusal(error);
  }
}

async function openLink() {
  const { spec, job } = await readLink();
  if (isForThisPage(spec)) form.load(/** @type {Json} */ (spec));
  if (job) {
    // A scratch run may have expired; its set-up then gives the same run again.
    const opened = await run.open(job).catch((error) => {
      if (!spec) throw error;
    });
    if (opened && !isForThisPage(opened.spec)) {
      run.close();
      throw new Refusal("That job is not a training run on MNIST. Open it from the Runs page.");
    }
    if (opened) return form.load(withoutDefaults(opened.spec));
  }
  // A link alone never starts a download.
  if (form.get("data.source") === "mnist_sample") await train();
}

run.on(
  "reset",
  () => run.job && writeLink({ job: run.job.id, spec: withoutDefaults(run.job.spec) }),
);
fill(
  byId("settings"),
  h(
    "section",
    { class: "card stack", "aria-label": "Settings" },
    settingFields(form, presets),
    download.element,
    trainButton(train),
  ),
);
fill(byId("results"), resultCards(run));
addEventListener("hashchange", () => attempt(openLink));
attempt(openLink);
