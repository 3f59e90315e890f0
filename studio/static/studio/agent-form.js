// Offers the chosen provider's models.
"use strict";

(() => {
  const modelsByProvider = JSON.parse(document.getElementById("models-by-provider").textContent);
  const { provider, model } = document.querySelector(".agent-form").elements;

  function offerModels() {
    const models = modelsByProvider[provider.value] ?? [];
    model.list.replaceChildren(...models.map((name) => new Option(name)));
    return models;
  }

  // On `input`, so that the live diagnosis sees provider and model change together.
  provider.addEventListener("input", () => {
    const [first = ""] = offerModels();
    if (!model.value || Object.values(modelsByProvider).flat().includes(model.value)) model.value = first;
  });
  offerModels();
})();
