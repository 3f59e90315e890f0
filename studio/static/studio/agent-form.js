// Offers the chosen provider's models, for the agent's model and for its second one.
"use strict";

(() => {
  const read = (id) => JSON.parse(document.getElementById(id).textContent);
  const modelsByProvider = read("models-by-provider");

  for (const choice of document.querySelectorAll(".model-choice")) {
    const [provider, model] = choice.querySelectorAll("select, input");

    const offerModels = () => {
      const models = modelsByProvider[provider.value] ?? [];
      model.list.replaceChildren(...models.map((name) => new Option(name)));
      model.placeholder = provider.value === "own" ? read("own-server-model") : "";
      return models;
    };

    // On `input`, so that the live diagnosis sees provider and model change together.
    provider.addEventListener("input", () => {
      const [first = ""] = offerModels();
      if (!model.value || Object.values(modelsByProvider).flat().includes(model.value)) model.value = first;
    });
    offerModels();
  }
})();
