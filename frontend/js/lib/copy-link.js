/** A link in a read-only box, with a button that copies it. */

import { h } from "./dom.js";
import { toast } from "./notices.js";
import { button } from "./widgets.js";

/** @param {string} label names the box for a screen reader @param {string} [action] */
export function copyLink(label, action = "Copy link") {
  const box = h("input", { type: "text", readonly: true, "aria-label": label });
  const copy = async () => {
    box.select();
    // A class server on plain HTTP is no secure context, so it has no clipboard API.
    await navigator.clipboard?.writeText(box.value);
    toast(navigator.clipboard ? "Link copied." : "The link is selected: copy it now.", "good");
  };
  return { box, button: button(action, copy, { icon: "link" }) };
}
