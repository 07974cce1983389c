/** The REST reference: Swagger UI, from files that the server holds itself. */

import { onThemeChange } from "../lib/theme.js";

const root = document.documentElement;
const followTheme = () => root.classList.toggle("dark-mode", root.dataset.theme === "dark");
onThemeChange(followTheme);
followTheme();

Reflect.get(
  window,
  "SwaggerUIBundle",
)({
  url: "openapi.json",
  dom_id: "#reference",
  validatorUrl: null,
  defaultModelsExpandDepth: 0,
  syntaxHighlight: false,
});
