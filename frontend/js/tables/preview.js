/** The table's name and size, how it was read, and its first rows. */

import { h, uniqueId } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { attempt } from "../lib/notices.js";
import { session } from "../lib/session.js";
import { button, checkbox } from "../lib/widgets.js";
import { confirmed } from "../runs/confirm.js";
import { memberName, titleOf } from "../runs/describe.js";
import { creditFor } from "./samples.js";

/** @typedef {import("../lib/api.js").Json} Json */
/** @typedef {import("./workspace.js").Workspace} Workspace */
/** @typedef {[any, string][]} Choices */

const MOST_COLUMNS_SHOWN = 60;
const { login } = await session;

/** @type {Choices} */
const HEADERS = [
  [true, "Header"],
  [false, "Data"],
];
/** @type {Choices} */
const SEPARATORS = [
  [",", "Comma"],
  [";", "Semicolon"],
  ["\t", "Tab"],
  ["|", "Bar"],
  [" ", "White space"],
];
/** @type {Choices} */
const MARKS = [
  [".", "Point: 1.5"],
  [",", "Comma: 1,5"],
];
/** @type {Choices} */
const DATE_ORDERS = [
  [true, "Day first"],
  [false, "Month first"],
];
/** @type {Choices} */
const CASES = [
  [true, "Male is male"],
  [false, "Male is not male"],
];

/** @type {Record<string, string>} */
const LABELS = { missing: "Gap markers", day_first: "Dates", ignore_case: "Letter case" };

/** The server names a setting as a script would, and here it has a control. @param {string} text */
const withLabels = (text) =>
  text.replace(/\breading\.(missing|day_first|ignore_case)\b/g, (_, name) => `“${LABELS[name]}”`);

/** @param {Workspace} workspace */
export function tableHead(workspace) {
  const { table, file, refusal, busy } = workspace;
  const size = table && `${plural(table.rows, "row")}, ${plural(table.column_count, "column")}`;
  const gaps = table?.rows_with_missing
    ? `; gaps in ${plural(table.rows_with_missing, "row")}`
    : "";
  const correctable = table ? table.format !== "arff" : refusal?.field?.startsWith("reading");
  return [
    h(
      "div",
      { class: "card-head" },
      h("h2", { class: "table-name" }, table?.name ?? file?.name),
      size && h("span", { class: "muted" }, size + gaps),
      table?.member && h("span", { class: "badge" }, memberName(table.member)),
      table?.editable && ownerActions(workspace, table),
    ),
    table && creditFor(table),
    correctable && readingFields(workspace),
    busy && h("div", { class: "notice info", role: "status" }, "Reading the file…"),
    refusal && h("p", { class: "notice danger", role: "alert" }, withLabels(refusal.message)),
    ...(table ? notesOf(table) : []),
  ];
}

/** @param {Json | null} job a shared run, whose table is private */
export const watchingHead = (job) => [
  h("h2", { class: "table-name" }, job && titleOf(job)),
  h("p", { class: "muted" }, "To train on this run's table, ask its owner to share the table too."),
];

/** What must be settled, then what was decided. @param {Json} table */
function notesOf(table) {
  const doubts = new Set(table.columns.map((/** @type {Json} */ { doubt }) => doubt));
  /** @type {string[]} */
  const notes = table.notes;
  const decided = notes.filter((note) => !doubts.has(note)).map((note) => h("li", null, note));
  const label = "Notes on reading the file";
  return [
    ...notes
      .filter((note) => doubts.has(note))
      .map((note) => h("p", { class: "notice warning" }, withLabels(note))),
    decided.length > 0 &&
      h("ul", { class: "notice table-notes", tabindex: 0, "aria-label": label }, decided),
  ];
}

/** @param {Workspace} workspace @param {Json} table */
function ownerActions(workspace, table) {
  const share = (/** @type {boolean} */ shared) => attempt(() => workspace.share(shared));
  const remove = async () => {
    const about = `“${table.name}” will be gone from the server for good.`;
    if (await confirmed("Delete this table?", about, "Delete")) await workspace.remove();
  };
  return h(
    "div",
    { class: "row push" },
    login && checkbox("Share with the class", table.shared, share),
    button("Delete", remove, { icon: "trash", kind: "quiet small" }),
  );
}

/** @param {Workspace} workspace */
function readingFields(workspace) {
  const { table, given, busy } = workspace;
  /** @param {string} name @param {string} label @param {HTMLElement} input */
  const field = (name, label, input) => {
    input.id = uniqueId();
    input.ariaInvalid = workspace.refusal?.field === `reading.${name}` ? "true" : null;
    return h("div", { class: "field" }, h("label", { for: input.id }, label), input);
  };
  /** @param {string} name @param {string} label @param {Choices} choices */
  const menu = (name, label, choices) => {
    const guessed = (given[name] ?? null) === null;
    const guess = guessed && choices.find(([value]) => value === table?.reading[name]);
    /** @type {Choices} */
    const all = [[null, guess ? `${guess[1]} (detected)` : "Detect"], ...choices];
    const onchange = () =>
      attempt(() => workspace.correct({ [name]: all[select.selectedIndex][0] }));
    const options = all.map(([value, text]) =>
      h("option", { selected: value === (given[name] ?? null) }, text),
    );
    const select = h("select", { onchange }, options);
    return field(name, label, select);
  };
  // A workbook that was refused has not told its sheets, but the refusal names them.
  const sheet = h("input", {
    value: given.sheet,
    placeholder: "The largest",
    onchange: () => attempt(() => workspace.correct({ sheet: sheet.value || null })),
  });
  const isWorkbook = table ? table.format === "xlsx" : /\.xls.$/i.test(workspace.file?.name ?? "");
  const lines = h("input", {
    type: "number",
    min: 0,
    value: given.skip_rows,
    placeholder: table ? `${table.reading.skip_rows} (detected)` : "Detect",
    onchange: () =>
      attempt(() => workspace.correct({ skip_rows: lines.value ? lines.valueAsNumber : null })),
  });
  const markers = h("input", {
    value: given.missing
      ?.map((/** @type {string} */ word) => (/^\S+$/.test(word) ? word : `"${word}"`))
      .join(" "),
    placeholder: "Detect",
    "data-help":
      "The words and numbers that mark a gap, parted by spaces: NA -200. Put one that has a space in double quotes.",
    onchange: () => {
      const words = markers.value
        .match(/"[^"]*"|\S+/g)
        ?.map((word) => word.replace(/^"(.*)"$|[,;]$/, "$1"));
      attempt(() => workspace.correct({ missing: words ?? null }));
    },
  });
  /** @type {Json[]} */
  const columns = table?.columns ?? [];
  /** Whether a seldom needed setting has a say in this file. @param {string} name */
  const matters = (name) =>
    (given[name] ?? null) !== null ||
    columns.some(({ settled_by }) => settled_by === name) ||
    workspace.refusal?.field === `reading.${name}`;
  const hasDates = columns.some(({ notation }) => typeof notation?.day_first === "boolean");
  const isMerged = table?.notes.some((/** @type {string} */ note) =>
    /^In .* is read as /.test(note),
  );
  /** @type {Choices} */
  const sheets = (table?.sheets ?? []).map((/** @type {string} */ name) => [name, name]);
  return h(
    "fieldset",
    { class: "fields reading", disabled: busy, "aria-label": "How the file is read" },
    isWorkbook && (table ? menu("sheet", "Sheet", sheets) : field("sheet", "Sheet", sheet)),
    menu("header", "First row", HEADERS),
    !isWorkbook && menu("separator", "Separator", SEPARATORS),
    menu("decimal", "Decimal mark", MARKS),
    field("skip_rows", "Lines above the table", lines),
    field("missing", LABELS.missing, markers),
    (hasDates || matters("day_first")) && menu("day_first", LABELS.day_first, DATE_ORDERS),
    (isMerged || matters("ignore_case")) && menu("ignore_case", LABELS.ignore_case, CASES),
  );
}

/** @param {Json} table */
export function firstRows(table) {
  /** @type {Json[]} */
  const columns = table.columns.slice(0, MOST_COLUMNS_SHOWN);
  /** @param {number} index */
  const align = (index) => (columns[index].type === "number" ? "number" : "");
  const names = columns.map(({ name }, at) => h("th", { scope: "col", class: align(at) }, name));
  const rows = table.preview.map((/** @type {(string | null)[]} */ row) =>
    h(
      "tr",
      null,
      columns.map((_, at) =>
        h("td", { class: align(at) }, row[at] ?? h("span", { class: "badge" }, "gap")),
      ),
    ),
  );
  const more = table.columns.length - columns.length;
  return [
    h(
      "div",
      { class: "table-scroll", tabindex: 0, role: "group", "aria-label": "First rows" },
      h(
        "table",
        { class: "table first-rows" },
        h("thead", null, h("tr", null, names)),
        h("tbody", null, rows),
      ),
    ),
    more > 0 && h("p", { class: "small muted" }, `And ${plural(more, "more column")}.`),
  ];
}
