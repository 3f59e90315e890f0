// Listeners sit on the document, since a failed Probar swaps the whole form.
"use strict";

(() => {
  const form = () => document.getElementById("tool-form");
  let suggested = "";
  let lastField = null;

  async function suggestFunctionName(nameField) {
    const name = nameField.value;
    const response = await fetch(`${form().dataset.suggestUrl}?${new URLSearchParams({ name })}`);
    const suggestion = response.ok && !response.redirected ? await response.text() : "";
    const field = form().elements.function_name;
    // A name that the person typed, or that a saved tool already has, is never replaced.
    if (name !== nameField.value || !["", suggested].includes(field.value)) return;
    field.value = suggested = suggestion;
    if (field === document.activeElement) field.select();
  }

  function insert(placeholder) {
    const isUsable = lastField?.isConnected && lastField.offsetParent;
    const field = isUsable ? lastField : form().elements.description;
    if (!isUsable) field.setSelectionRange(field.value.length, field.value.length);
    const needsSpace = field.matches("textarea:not(.mono)") && /\S$/.test(field.value.slice(0, field.selectionStart));
    field.setRangeText((needsSpace ? " " : "") + placeholder, field.selectionStart, field.selectionEnd, "end");
    field.dispatchEvent(new Event("input", { bubbles: true }));
    field.focus();
  }

  document.addEventListener("input", ({ target }) => {
    if (target.id === "id_name") suggestFunctionName(target).catch(() => {});
  });

  // Probar only runs a valid form, so earlier refusals no longer hold.
  document.addEventListener("htmx:afterSwap", ({ target }) => {
    if (target.id !== "trial-result") return;
    for (const refusal of form().querySelectorAll(".errorlist, [data-refusal]")) refusal.remove();
    for (const field of form().querySelectorAll("[aria-invalid]")) field.removeAttribute("aria-invalid");
  });

  document.addEventListener("focusin", ({ target }) => {
    if (target.matches("[data-takes-placeholders], #arguments")) lastField = target;
  });

  document.addEventListener("click", ({ target }) => {
    const chip = target.closest("[data-insert]");
    if (chip) insert(chip.dataset.insert);
  });
})();
