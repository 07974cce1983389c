/** The REST reference: Swagger UI, from files that the server holds itself. */

const swaggerUi = Reflect.get(window, "SwaggerUIBundle");

swaggerUi({
  url: "openapi.json",
  dom_id: "#reference",
  deepLinking: true,
  validatorUrl: null,
  defaultModelsExpandDepth: 0,
});
