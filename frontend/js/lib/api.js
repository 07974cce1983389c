/** The REST client. Paths are relative to `api/`, and a failure rejects with a `Refusal`. */

import { whenConnected } from "./connection.js";
import { Refusal } from "./notices.js";

/** @typedef {Record<string, any>} Json */

/** @param {string} path @param {Json} [query] null and undefined values are left out */
export function apiUrl(path, query = {}) {
  const url = new URL(`api/${path}`, document.baseURI);
  for (const [name, value] of Object.entries(query)) {
    if (value !== null && value !== undefined) url.searchParams.set(name, value);
  }
  return url;
}

/** @type {Set<Promise<unknown>>} */
const underway = new Set();

/** Resolves once the requests that were sent so far have their answers. */
export const answered = () => Promise.allSettled(underway);

/** The request got no answer at all. */
export class Unreachable extends Refusal {}

/** @param {string} method @param {URL} url @param {Json | FormData} [body] @returns {Promise<any>} */
async function request(method, url, body) {
  const content =
    body === undefined || body instanceof FormData
      ? { body }
      : { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  // A delete may be sent as the page closes.
  const keepalive = method === "DELETE";
  const send = () => fetch(url, { method, keepalive, ...content });
  // Reading is safe to repeat, so it waits for the connection to come back.
  const answer = method === "GET" ? send().catch(() => whenConnected().then(send)) : send();
  underway.add(answer);
  const response = await answer
    .finally(() => underway.delete(answer))
    .catch(() => {
      whenConnected();
      throw new Unreachable("The server cannot be reached. Try again once it is back.");
    });
  const type = response.headers.get("Content-Type");
  if (type === "application/octet-stream") return response.arrayBuffer();
  if (type?.startsWith("text/csv")) return response.blob();
  if (response.ok) return response.status === 204 ? null : response.json();
  const problem = await response.json().catch(() => ({}));
  const message = problem.message ?? `The server answered with error ${response.status}.`;
  throw new Refusal(message, problem.field, response.status);
}

export const api = {
  /** @param {string} path @param {Json} [query] */
  get: (path, query) => request("GET", apiUrl(path, query)),
  /** @param {string} path @param {Json | FormData} [body] @param {Json} [query] */
  post: (path, body, query) => request("POST", apiUrl(path, query), body),
  /** @param {string} path @param {Json} body */
  patch: (path, body) => request("PATCH", apiUrl(path), body),
  /** @param {string} path */
  delete: (path) => request("DELETE", apiUrl(path)),
};

/** @param {string} id @param {string} [rest] */
export const jobPath = (id, rest) => `jobs/${encodeURIComponent(id)}${rest ? `/${rest}` : ""}`;
