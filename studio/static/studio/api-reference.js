const reference = document.getElementById("reference");
document.documentElement.classList.toggle("dark-mode", matchMedia("(prefers-color-scheme: dark)").matches);

SwaggerUIBundle({
  domNode: reference,
  url: reference.dataset.documentUrl,
  deepLinking: true,
  defaultModelsExpandDepth: 0,
  // Its default sends the document's address to an outside service.
  validatorUrl: null,
});
