/** The tangent kernel page. */

import { api } from "../lib/api.js";
import { byId, fill, setText } from "../lib/dom.js";
import { SpecForm } from "../lib/form.js";
import { readLink, writeLink } from "../lib/link.js";
import { attempt } from "../lib/notices.js";
import { StudyRun } from "../lib/study-run.js";
import { studyBar } from "../views/study-bar.js";
import { Comparison } from "./comparison.js";
import { errorsCard } from "./errors.js";
import { fitsCard } from "./fits.js";
import { kernelsCard } from "./kernels.js";
import { caption, sideBySide } from "./parts.js";
import { comparisonSpec, setupPanel } from "./setup.js";
import { similarityCard } from "./similarity.js";
import { sliders } from "./sliders.js";
import { spectrumCards } from "./spectrum.js";
import { theoryNotice } from "./theory.js";
import { trendsCard } from "./trends.js";

/** @type {import("../lib/api.js").Json[]} */
const all = await api.get("presets");
const presets = all.filter(({ spec }) => spec.kind === "ntk");
const form = new SpecForm(presets[0].spec);
const run = new StudyRun();
const comparison = new Comparison(run);
const hint = caption();
/** The form's spec when the shown job began. @type {import("../lib/api.js").Json | null} */
let launched = null;

function showHint() {
  const edited = "The set-up has changed. Press Compare to run it.";
  const first = "Press Compare to train a network of each width beside its linearisation.";
  setText(hint, run.job ? edited : first);
  hint.hidden = Boolean(run.job) && form.spec === launched;
}

async function launch() {
  const { spec } = form;
  // The server takes a given rate as plain unless told, and the checkbox starts ticked.
  const training = { ...spec.training, relative_rate: form.get("training.relative_rate") };
  form.clearRefusals();
  try {
    const job = await run.start({ ...spec, training });
    if (!job) return;
    launched = spec;
    showHint();
    await writeLink({ job: job.id, spec });
  } catch (error) {
    form.showRefusal(error);
  }
}

/** Other data makes a finished comparison's pictures misleading. It stays on the Runs page. */
function preview() {
  if (run.active) return;
  run.close();
  comparison.preview(form.spec).catch((error) => form.showRefusal(error));
}

/** @param {import("../lib/api.js").Json} spec */
function choosePreset(spec) {
  form.load(spec);
  return launch();
}

async function followLink() {
  run.close();
  try {
    const { spec, job } = await readLink();
    if (spec) form.load(comparisonSpec(spec));
    // Whoever brings a run from the playground has already asked for the comparison.
    if (spec?.kind === "train" && !job) return await launch();
    const opened = job && (await run.open(job));
    if (!opened) return;
    form.load(comparisonSpec(opened.spec));
    launched = form.spec;
    if (opened.spec.kind !== "ntk") run.close();
  } finally {
    if (!run.job) preview();
    showHint();
  }
}

form.onChange((paths) => {
  if (paths.some((path) => path === "seed" || path.startsWith("data"))) preview();
  if (!run.active) writeLink({ spec: form.spec });
  showHint();
});
addEventListener("hashchange", () => attempt(followLink));

fill(byId("toolbar"), studyBar(run, "Compare", launch), sliders(comparison));
fill(byId("setup"), setupPanel(form, presets, choosePreset));
fill(
  byId("results"),
  fitsCard(comparison, hint, theoryNotice(run, form, launch)),
  similarityCard(comparison),
  sideBySide(trendsCard(comparison), errorsCard(comparison)),
  kernelsCard(comparison),
  sideBySide(...spectrumCards(comparison)),
);
await attempt(followLink);
