/** Who the visitor is: `role` is "owner" or "member", and `login` is false on a private server. */

import { api } from "./api.js";
import { whenConnected } from "./connection.js";

/** @type {Promise<{role: string | null, login: boolean}>} */
export const session = whenConnected().then(() => api.get("session"));
