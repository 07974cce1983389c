/** The Tables page: upload a table, correct how it is read, and train on it. */

import { byId, fill, h } from "../lib/dom.js";
import { SpecForm } from "../lib/form.js";
import { readLink, writeLink } from "../lib/link.js";
import { attempt, Refusal, toast } from "../lib/notices.js";
import { withoutDefaults } from "../lib/schema.js";
import { TrainRun } from "../lib/train-run.js";
import { tabs } from "../lib/widgets.js";
import { watchable } from "../views/run-bar.js";
import { ColumnList } from "./columns.js";
import { dataFor } from "./inputs.js";
import { TablePicker } from "./picker.js";
import { firstRows, tableHead, watchingHead } from "./preview.js";
import { resultPanel } from "./results.js";
import { settingsCard } from "./settings.js";
import { Workspace } from "./workspace.js";

const [COLUMNS_TAB, TRAINING_TAB] = [0, 2];
// Enough for a small table, and a few seconds' work on a large one.
const EPOCHS_BY_ROWS = [
  [100_000, 5],
  [10_000, 30],
  [0, 100],
];

const form = new SpecForm({ data: { source: "table" }, training: { learning_rate: 0.003 } });
const run = new TrainRun();
const workspace = new Workspace(run, show);
const picker = new TablePicker(workspace);
const columns = new ColumnList(workspace, form);
const settings = settingsCard(workspace, form, train);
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
    const epochs = EPOCHS_BY_ROWS.find(([least]) => table.rows >= least)?.[1];
    form.update({ data: dataFor(table, form.spec.data), "training.epochs": epochs });
    views.select(COLUMNS_TAB);
  }
  form.load(form.spec);
  fill(rows, table && firstRows(table));
}

async function train() {
  try {
    await run.start({ ...watchable(form), name: workspace.table?.name.slice(0, 200) });
    views.select(TRAINING_TAB);
    card.scrollIntoView({ block: "nearest" });
  } catch (error) {
    form.showRefusal(error);
  }
}

async function openLink() {
  const link = await readLink();
  const missed = (/** @type {unknown} */ error) => {
    if (!link.spec) throw error;
  };
  const job = link.job ? await run.open(link.job).catch(missed) : null;
  const spec = job ? withoutDefaults(job.spec) : link.spec;
  if (spec && (spec.data?.source !== "table" || (spec.kind ?? "train") !== "train")) {
    run.close();
    throw new Refusal("This link is not for a training run on a table.");
  }
  if (spec) form.load(spec);
  await workspace.open(spec?.data.dataset);
  if (job) views.select(TRAINING_TAB);
}

const open = () =>
  attempt(() =>
    openLink().catch(async (error) => {
      await workspace.open(undefined);
      throw error;
    }),
  );
const remember = () => writeLink({ spec: workspace.table && form.spec, job: run.job?.id });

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
