// Rows added and removed in place: see studio/web/shared/rows.py.
"use strict";

(() => {
  const MASK = "********";

  function addRow(group) {
    const list = group.querySelector(".rows");
    const numbers = [...list.children].map((row) => Number(row.dataset.prefix.split("-")[1]));
    const html = group.querySelector("template").innerHTML.replaceAll("__row__", Math.max(-1, ...numbers) + 1);
    list.insertAdjacentHTML("beforeend", html);
    return list.lastElementChild;
  }

  // For other scripts, which give the new row's values by field name.
  document.addEventListener("add-row", ({ target, detail }) => {
    const row = addRow(target);
    for (const [name, value] of Object.entries(detail)) {
      row.querySelector(`[name$="-${name}"]`)[typeof value === "boolean" ? "checked" : "value"] = value;
    }
  });

  document.addEventListener("click", ({ target }) => {
    const group = target.closest("[data-rows]");
    if (target.closest("[data-add-row]")) addRow(group).querySelector("input").focus();
    if (target.closest("[data-remove-row]")) {
      target.closest(".row").remove();
      group.dispatchEvent(new Event("input", { bubbles: true }));
      group.querySelector("[data-add-row]").focus();
    }
  });

  // Typing replaces the mask instead of adding to it.
  document.addEventListener("focusin", ({ target }) => {
    if (target.matches("[data-secret]") && target.value === MASK) target.select();
  });
})();
