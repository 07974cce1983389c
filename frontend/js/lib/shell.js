/** What surrounds every page. A page loads this module with a script tag of its own. */

import { h } from "./dom.js";
import { mountHelp } from "./help.js";
import { toasts } from "./notices.js";
import { session } from "./session.js";
import { toggleTheme } from "./theme.js";
import { button } from "./widgets.js";

const PAGES = [
  ["./", "Playground"],
  ["learn.html", "Learn"],
  ["digits.html", "Digits"],
  ["tables.html", "Tables"],
  ["double-descent.html", "Double descent"],
  ["search.html", "Search"],
  ["ntk.html", "NTK"],
  ["runs.html", "Runs"],
  ["docs", "API"],
];

const here = location.pathname.replace(/index\.html$/, "");

/** @param {string[]} page */
function pageLink([href, title]) {
  const current = new URL(href, document.baseURI).pathname === here;
  return h("a", { href, "aria-current": current ? "page" : null }, title);
}

const links = PAGES.map(pageLink);
const nav = h("nav", { class: "site-nav", "aria-label": "Pages" }, links);
const logo = h("img", { src: "favicon.svg", alt: "", width: 24, height: 24 });
const name = h("span", null, "Descent Lab");

document
  .querySelector(".site-header")
  ?.append(
    h("a", { class: "brand", href: "./", "aria-label": "Descent Lab" }, logo, name),
    nav,
    button("Switch theme", toggleTheme, { icon: "theme", iconOnly: true, kind: "quiet" }),
  );
document.body.append(toasts);
mountHelp();
session.then(({ login }) => {
  if (login) links.at(-1)?.before(pageLink(["class.html", "Class"]));
  // On a phone the bar scrolls sideways.
  const current = nav.querySelector("[aria-current]");
  if (current instanceof HTMLElement) nav.scrollLeft = current.offsetLeft - nav.offsetWidth / 2;
});
