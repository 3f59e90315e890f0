// Fills in the own server's address and model for a known service, and lets Enter try a model.
"use strict";

(() => {
  // Saving would discard what is in this box.
  for (const box of document.querySelectorAll("[data-only-tried]")) {
    box.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      box.form.querySelector("[data-check]").click();
    });
  }

  for (const preset of document.querySelectorAll("[data-server-url]")) {
    preset.addEventListener("click", () => {
      const { url, key, model } = preset.form.elements;
      // One service's key is of no use to another, and must not be sent there.
      if (url.value && url.value !== preset.dataset.serverUrl) key.value = "";
      url.value = preset.dataset.serverUrl;
      model.value = preset.dataset.serverModel;
      document.getElementById("own-check").replaceChildren();
      key.focus();
    });
  }
})();
