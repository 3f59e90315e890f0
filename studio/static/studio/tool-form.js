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

  // A preview is asked for only while its section is open.
  function refreshPreviews() {
    for (const preview of form().querySelectorAll("details[open] [data-preview]")) htmx.trigger(preview, "refresh");
  }

  // A group's tick means all of it, so it cannot stand beside a tick on one of its own fields.
  function untickRelatives(tick) {
    const holds = (outer, inner) => inner.value.startsWith(`${outer.value.slice(0, -1)},`);
    for (const other of form().querySelectorAll("[name^='pick-responseFilter']:checked")) {
      if (holds(tick, other) || holds(other, tick)) other.checked = false;
    }
  }

  // An e-mail address can only match the contact's e-mail.
  function suggestOwnerValue(tick) {
    const isEmail = /\S@\S/.test(tick.closest("tr").querySelector(".example").textContent);
    if (isEmail) form().elements.ownerEquals.value = "{{contact.email}}";
  }

  document.addEventListener("input", ({ target }) => {
    if (target.name === "pick-ownerPath") suggestOwnerValue(target);
    if (target.id === "id_name") suggestFunctionName(target).catch(() => {});
    if (target.matches("[name^='pick-responseFilter']:checked")) untickRelatives(target);
    refreshPreviews();
  });

  document.addEventListener("toggle", ({ target }) => target.matches(".advanced") && refreshPreviews(), true);
  document.addEventListener("htmx:load", ({ target }) => {
    if (target.matches("body, form, #arguments, #response-fields")) refreshPreviews();
  });

  if (location.hash === "#response-fields") document.getElementById("respuesta").open = true;
  document.addEventListener("htmx:oobAfterSwap", () => {
    if (form().querySelector("#response-fields table")) document.getElementById("respuesta").open = true;
  });

  // Probar only runs a valid form, so earlier refusals no longer hold.
  document.addEventListener("htmx:afterSwap", ({ target }) => {
    if (target.id !== "trial-result") return;
    for (const refusal of form().querySelectorAll(".errorlist:not([data-preview] *), [data-refusal]")) refusal.remove();
    for (const field of form().querySelectorAll("[aria-invalid]")) field.removeAttribute("aria-invalid");
  });

  document.addEventListener("focusin", ({ target }) => {
    if (target.matches("[data-takes-placeholders], #arguments")) lastField = target;
  });

  document.addEventListener("click", ({ target }) => {
    const chip = target.closest("[data-insert]");
    if (chip?.dataset.into) lastField = form().elements[chip.dataset.into];
    if (chip) insert(chip.dataset.insert);
  });
})();
