/** What to predict and with which network, and the other pages that can take this table. */

import { fill, h, uniqueId } from "../lib/dom.js";
import { nameOf } from "../lib/format.js";
import { linkTo } from "../lib/link.js";
import { segmented } from "../lib/widgets.js";
import { networkFields } from "../views/network-fields.js";
import { trainButton } from "../views/run-bar.js";
import { taskOf } from "./inputs.js";
import { splitFields } from "./split.js";

/** @typedef {import("../lib/api.js").Json} Json */
/** @typedef {import("../lib/form.js").SpecForm} SpecForm */
/** @typedef {import("./workspace.js").Workspace} Workspace */

const TASKS = ["classification", "regression"];
const PAGES = [
  ["double-descent.html", "Double descent"],
  ["search.html", "Search"],
  ["ntk.html", "NTK"],
];

/**
 * @param {Workspace} workspace
 * @param {SpecForm} form
 * @param {import("./automatic.js").Automatic} automatic
 * @param {() => Promise<unknown>} train
 */
export function settingsCard(workspace, form, automatic, train) {
  const hasClasses = () =>
    workspace.table !== null && taskOf(workspace.table, form.spec.data) === "classification";
  const trainer = trainButton(train);
  return h(
    "section",
    { class: "card stack", "aria-label": "Settings" },
    targetMenu(workspace, form),
    taskChoice(workspace, form),
    splitFields(workspace, form, automatic),
    networkFields(
      form,
      automatic.options,
      form.control("training.class_weight", { empty: "None", when: hasClasses }),
      form.control("training.refit", {
        ...automatic.options("training.refit"),
        choices: [
          [true, "On"],
          [false, "Off"],
        ],
      }),
      form.control("data.bins", automatic.options("data.bins")),
      form.control("data.standardize", { wide: true }),
    ),
    trainer,
    form.bind("data", trainer),
    automatic.note(),
    otherPages(form),
  );
}

/** @param {Workspace} workspace @param {SpecForm} form */
function targetMenu(workspace, form) {
  const onchange = () => {
    /** @type {string[] | undefined} */
    const inputs = form.spec.data.inputs?.filter(
      (/** @type {string} */ name) => name !== select.value,
    );
    form.update({
      "data.target": select.value,
      "data.task": undefined,
      "data.inputs": inputs?.length ? inputs : undefined,
    });
  };
  const select = h("select", { id: uniqueId(), onchange });
  const label = h("label", { for: select.id }, "Column to predict");
  const element = h("div", { class: "field" }, label, select);
  element.append(
    form.bind("data.target", element, () => {
      const chosen = [form.spec.data.target].flat().join(", ");
      /** @type {Json[]} */
      const columns = workspace.table?.columns ?? [];
      const names = columns.filter(({ task }) => task).map(({ name }) => name);
      const all = names.includes(chosen) ? names : [chosen, ...names];
      fill(
        select,
        all.map((name) => h("option", { value: name }, name)),
      );
      select.value = chosen;
    }),
  );
  return element;
}

/** @param {Workspace} workspace @param {SpecForm} form */
function taskChoice(workspace, form) {
  /** @type {[string, string][]} */
  const choices = TASKS.map((task) => [task, nameOf(task)]);
  const choice = segmented("Task", choices, "", (task) => form.set("data.task", task));
  const element = h(
    "div",
    { class: "field" },
    h("span", { class: "label" }, "Task"),
    choice.element,
  );
  element.append(
    form.bind("data.task", element, () => {
      if (workspace.table) choice.show(taskOf(workspace.table, form.spec.data));
    }),
  );
  return element;
}

/** @param {SpecForm} form */
function otherPages(form) {
  const links = PAGES.map(([page, title]) => h("a", { href: page }, title));
  const element = h("p", { class: "row small muted" }, "Take it to", links);
  form.bind("links", element, () => {
    for (const [index, [page]] of PAGES.entries()) {
      linkTo(page, { spec: { data: form.spec.data } }).then((address) => {
        links[index].href = address;
      });
    }
  });
  return element;
}
