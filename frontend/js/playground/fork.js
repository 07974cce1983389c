/** The Fork button: branch off at the epoch on show, with one setting changed. */

import { h } from "../lib/dom.js";
import { SpecForm } from "../lib/form.js";
import { formatCount } from "../lib/format.js";
import { describe } from "../lib/schema.js";
import { button, popover } from "../lib/widgets.js";
import { LIVE_SETTINGS } from "./setup.js";

/** @param {import("./stage.js").Stage} stage @param {import("./director.js").Director} director */
export function forkControl(stage, director) {
  const draft = new SpecForm(stage.form.spec);
  const options = LIVE_SETTINGS.map((path) => h("option", { value: path }, describe(path)?.title));
  const setting = h(
    "select",
    { "aria-label": "Setting to change", onchange: () => draft.load(draft.spec) },
    options,
  );
  const values = LIVE_SETTINGS.map((path) =>
    draft.control(path, { label: "New value", when: () => setting.value === path }),
  );
  const title = h("h2");
  /** @param {SubmitEvent} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      await director.fork({ [setting.value]: draft.get(setting.value) });
      panel.hidePopover();
    } catch (error) {
      draft.showRefusal(error);
    }
  };
  const opener = button(
    "Fork",
    () => {
      director.pause();
      draft.load(stage.form.spec);
    },
    { icon: "fork", help: "Branch off at the epoch shown, with one setting changed." },
  );
  const submit = h("button", { type: "submit", class: "button primary" }, "Fork and play");
  const note = h("p", { class: "small muted" }, "This run is pinned, for comparison.");
  const panel = popover(
    opener,
    h("form", { class: "menu show-help", onsubmit }, title, setting, values, submit, note),
  );
  const retitle = () => {
    title.textContent = `Fork at epoch ${formatCount(stage.rewound ?? stage.epoch)}`;
  };
  opener.addEventListener("click", retitle);
  opener.disabled = true;
  for (const event of ["history", "reset"]) {
    stage.run.on(event, () => {
      opener.disabled = !stage.run.epoch;
    });
  }
  stage.on("readout", () => panel.matches(":popover-open") && retitle());
  return h("div", null, opener, panel);
}
