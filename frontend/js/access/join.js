/** Signing in. The server also shows this page in place of any that needs a token. */

import { api } from "../lib/api.js";
import { byId } from "../lib/dom.js";
import { Refusal } from "../lib/notices.js";

const form = byId("form");
const input = /** @type {HTMLInputElement} */ (byId("token"));

/** Takes the token out of the address, so that it is in no bookmark or history entry. */
function takeToken() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const token = parts.get("token");
  parts.delete("token");
  history.replaceState(null, "", location.pathname + (parts.size ? `#${parts}` : ""));
  return token;
}

/** @param {string | null} token */
async function signIn(token) {
  try {
    const session = await (token ? api.post("session", { token }) : api.get("session"));
    if (session.role) {
      if (location.pathname.endsWith("/join.html")) location.replace("./");
      else location.reload();
      return;
    }
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    Object.assign(byId("problem"), { hidden: false, textContent: error.message });
  }
  form.hidden = false;
  input.focus();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  signIn(input.value.trim().replace(/.*#token=/, ""));
});
addEventListener("hashchange", () => signIn(takeToken()));
signIn(takeToken());
