/** Getting the whole of MNIST onto the server, with progress. */

import { api } from "../lib/api.js";
import { h, setText } from "../lib/dom.js";
import { formatPercent } from "../lib/format.js";
import { attempt } from "../lib/notices.js";
import { sleep } from "../lib/timing.js";

const POLL_MS = 300;

/** @param {import("../lib/form.js").SpecForm} form */
export function mnistDownload(form) {
  let installed = true;
  let downloading = false;
  const text = h("p", { role: "status" });
  const bar = h("progress", { max: 1, "aria-label": "Download" });
  const element = h("div", { class: "notice info" }, text, bar);

  /** @param {number} [share] */
  function show(share = 0) {
    element.hidden = installed || (!downloading && form.get("data.source") !== "mnist");
    bar.hidden = !downloading;
    bar.value = share;
    const waiting = "The first run downloads MNIST (12 MB) to the server.";
    setText(text, downloading ? `Downloading MNIST: ${formatPercent(share, 0)}` : waiting);
  }

  async function refresh() {
    const status = await api.get("mnist");
    installed = status.installed;
    show(status.progress ?? 0);
  }

  async function watch() {
    while (downloading) await Promise.all([refresh(), sleep(POLL_MS)]);
  }

  /** Resolves once the server has it. */
  async function ensure() {
    await refresh();
    if (installed) return;
    downloading = true;
    attempt(watch);
    try {
      ({ installed } = await api.post("mnist/download"));
    } finally {
      downloading = false;
      show();
    }
  }

  form.bind("download", element, () => show(bar.value));
  attempt(refresh);
  return { element, ensure };
}
