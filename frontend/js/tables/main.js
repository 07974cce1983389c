/** The Tables page: upload a table, correct how it is read, and train on it. */

import { byId, fill, h } from "../lib/dom.js";
import { SpecForm } from "../lib/form.js";
import { readLink, writeLink } from "../lib/link.js";
import { attempt, Refusal, toast } from "../lib/notices.js";
import { withoutDefaults } from "../lib/schema.js";
import { TrainRun } from "../lib/train-run.js";
import { tabs } from "../lib/widgets.js";
import { watchable } from "../views/run-bar.js";
import { Automatic } from "./automatic.js";
import { ColumnList } from "./columns.js";
import { dataFor, taskOf } from "./inputs.js";
import { TablePicker } from "./picker.js";
import { firstRows, tableHead, watchingHead } from "./preview.js";
import { resultPanel } from "./results.js";
import { settingsCard } from "./settings.js";
import { Workspace } from "./workspace.js";

const [COLUMNS_TAB, TRAINING_TAB] = [0, 2];
const FOR_CLASSES = ["training.cost", "training.class_weight"];

// It holds only what the user has chosen, so that the server chooses the rest.
const form = new SpecForm({ data: { source: "table" } });
const run = new TrainRun({ judged: true });
const automatic = new Automatic(form, run);
const workspace = new Workspace(run, show);
const picker = new TablePicker(workspace);
const columns = new ColumnList(workspace, form);
const settings = settingsCard(workspace, form, automatic, train);
const [head, rows] = [h("div", { class: "stack" }), h("div")];
const panels = [columns.element, rows, resultPanel(run, workspace)];
const titles = ["Columns", "First rows", "Training"];
const views = tabs(
  "Views",
  panels.map((panel, index) => ({ title: titles[index], panel })),
);
const body = h("div", { class: "stack" }, views.element, panels);
const card = h("section", { class: "card stack", "aria-label": "The table" }, head, body);

function show() {
  const { table, file, watchesOnly } = workspace;
  body.hidden = !table && !watchesOnly;
  card.hidden = body.hidden && !file;
  settings.hidden = views.element.hidden = !table;
  body.inert = settings.inert = workspace.busy;
  picker.show();
  fill(head, watchesOnly ? watchingHead(run.job) : tableHead(workspace));
  if (table && table.id !== form.get("data.dataset")) {
    run.close();
    form.set("data", dataFor(table, form.spec.data));
    views.select(COLUMNS_TAB);
  }
  form.load(form.spec);
  fill(rows, table && firstRows(table));
}

async function train() {
  const { spec } = form;
  try {
    const job = await run.start({ ...watchable(form), name: workspace.table?.name.slice(0, 200) });
    if (!job) return;
    automatic.launched = spec;
    form.refresh();
    remember();
    views.select(TRAINING_TAB);
    card.scrollIntoView({ block: "nearest" });
  } catch (error) {
    form.showRefusal(error);
  }
}

/** @param {import("../lib/api.js").Json} spec */
const isForThisPage = ({ data, kind = "train" }) => data?.source === "table" && kind === "train";

/** A regression would be refused for settings that suit classes, whose controls may now hide. @param {string[]} paths */
function dropClassSettings(paths) {
  const { table } = workspace;
  const retargeted = paths.some((path) => ["data", "data.target", "data.task"].includes(path));
  if (!table || !retargeted || taskOf(table, form.spec.data) === "classification") return;
  const given = FOR_CLASSES.filter((path) => form.get(path));
  if (given.length) form.update(Object.fromEntries(given.map((path) => [path, undefined])));
}

async function openLink() {
  const link = await readLink();
  const missed = (/** @type {unknown} */ error) => {
    if (!link.spec) throw error;
  };
  const job = link.job ? await run.open(link.job).catch(missed) : null;
  // A job's own spec has every setting filled in, and so cannot tell which were left to the server.
  const spec = link.spec ?? (job ? withoutDefaults(job.spec) : null);
  if ([spec, job?.spec].some((one) => one && !isForThisPage(one))) {
    run.close();
    throw new Refusal("This link is not for a training run on a table.");
  }
  automatic.launched = job && !link.edited ? spec : null;
  if (spec) form.load(spec);
  await workspace.open(spec?.data.dataset);
  if (job) views.select(TRAINING_TAB);
  remember();
}

const open = () =>
  attempt(() =>
    openLink().catch(async (error) => {
      await workspace.open(undefined);
      throw error;
    }),
  );
const remember = () =>
  writeLink({ spec: workspace.table && form.spec, job: run.job?.id, edited: automatic.edited });

form.onChange(dropClassSettings);
form.onChange(remember);
run.on("reset", remember);
run.on("gone", () => {
  toast("That run was deleted, or is no longer shared.");
  show();
});
fill(byId("settings"), picker.element, settings);
fill(byId("results"), picker.dropZone, card);
show();
addEventListener("hashchange", open);
open();
