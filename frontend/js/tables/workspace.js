/** The table that the Tables page has open, and the calls that change it. */

import { api, jobPath } from "../lib/api.js";
import { Refusal } from "../lib/notices.js";

/** @typedef {import("../lib/api.js").Json} Json */

const LAYOUT = ["header", "separator", "skip_rows", "sheet"];

/** @param {string} id */
const datasetPath = (id) => `datasets/${encodeURIComponent(id)}`;

/** Has the event "open", because a link's table can arrive after its run. */
export class Workspace extends EventTarget {
  /** Every table that can be opened, in brief. @type {Json[]} */
  tables = [];
  /** @type {Json | null} */
  table = null;
  /** A file that the server has not been able to read yet. @type {File | null} */
  file = null;
  /** The reading settings that the user has chosen. @type {Json} */
  given = {};
  /** Why the last reading failed. @type {Refusal | null} */
  refusal = null;
  busy = false;
  #run;
  #onChange;

  /** @param {import("../lib/train-run.js").TrainRun} run @param {() => void} onChange */
  constructor(run, onChange) {
    super();
    this.#run = run;
    this.#onChange = onChange;
  }

  /** @param {string | undefined} id by default, the newest table that is not a member's */
  async open(id) {
    await this.#list();
    const listed = this.tables.find((table) => (id ? table.id === id : !table.member));
    // A run can be shared without its table.
    const chosen = listed?.id ?? (id === this.#run.job?.spec.data.dataset ? null : id);
    this.#adopt(chosen ? await api.get(datasetPath(chosen)) : null);
    this.#onChange();
    this.dispatchEvent(new Event("open"));
  }

  /** Whether a run is on show whose table is not shared. */
  get watchesOnly() {
    return Boolean(this.#run.job) && !this.table && !this.file;
  }

  /** @param {File} file @param {Json} [reading] */
  upload(file, reading = {}) {
    if (this.busy) throw new Refusal("Another file is still being read. Wait for it to finish.");
    this.#run.close();
    this.#adopt(null);
    this.file = file;
    return this.correct(reading);
  }

  /** Read the file again with other settings. @param {Json} change */
  async correct(change) {
    // Another layout gives other columns, to which the chosen types would not apply.
    const types = LAYOUT.some((setting) => setting in change) ? {} : this.given.types;
    this.given = { ...this.given, ...change, types: { ...types, ...change.types } };
    const old = this.table;
    await this.#replace(() =>
      (old ? api.post(`${datasetPath(old.id)}/reread`, this.given) : this.#send()).catch(
        (error) => {
          if (old && "types" in change) this.given = old.given;
          throw error;
        },
      ),
    );
  }

  /** Give the table a file of held-out rows. @param {"test" | "validation"} part @param {File} file */
  addPart(part, file) {
    const body = new FormData();
    body.set(part, file);
    return this.#replace(() => api.post(`${datasetPath(this.table?.id)}/parts`, body));
  }

  /** @param {() => Promise<Json>} read makes the table that takes the open one's place */
  async #replace(read) {
    this.busy = true;
    this.refusal = null;
    this.#onChange();
    const old = this.table;
    try {
      const table = await read();
      // The old reading stays if a member, the class or a kept run relies on it.
      if (old?.editable && !old.member && !old.shared) await this.#delete(old.id).catch(() => {});
      await this.#list();
      this.#adopt(table);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.refusal = error;
    } finally {
      this.busy = false;
      this.#onChange();
    }
  }

  /** @param {boolean} shared */
  async share(shared) {
    this.table = await api.patch(datasetPath(this.table?.id), { shared });
    this.#onChange();
  }

  async remove() {
    await this.#delete(this.table?.id);
    await this.open(undefined);
  }

  #send() {
    const body = new FormData();
    body.set("reading", JSON.stringify(this.given));
    body.set("file", /** @type {File} */ (this.file));
    return api.post("datasets", body);
  }

  /** @param {string} id */
  async #delete(id) {
    const { job } = this.#run;
    if (job?.scratch && job.editable && !job.shared && job.spec.data.dataset === id) {
      this.#run.spare();
      this.#run.close();
      await api.delete(jobPath(job.id));
    }
    await api.delete(datasetPath(id));
  }

  async #list() {
    this.tables = (await api.get("datasets")).datasets;
  }

  /** @param {Json | null} table */
  #adopt(table) {
    this.table = table;
    this.file = this.refusal = null;
    this.given = table?.given ?? {};
  }
}
