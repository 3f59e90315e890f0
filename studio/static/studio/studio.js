// Behaviour shared by every page. Listeners sit on the document, so they also serve what htmx swaps in.
"use strict";

(() => {
  const COPIED_MS = 1800;
  const RESUBMIT_MS = 1500;
  const openMenus = () => document.querySelectorAll("details.menu[open]");

  function closeMenus(unlessHolding) {
    for (const menu of openMenus()) if (!menu.contains(unlessHolding)) menu.open = false;
  }

  async function copy(button) {
    const source = button.closest(".code")?.querySelector("pre");
    try {
      await navigator.clipboard.writeText(button.dataset.copy || source.textContent);
    } catch {
      // Browsers give no clipboard to a page served over plain HTTP, so leave the text ready for Ctrl+C.
      getSelection().selectAllChildren(source ?? button.parentElement);
      return;
    }
    const announcer = document.getElementById("announcer");
    const icon = button.querySelector("use[href='#icon-copy']");
    announcer.textContent = announcer.dataset.copiedText;
    button.toggleAttribute("data-copied", true);
    icon?.setAttribute("href", "#icon-check");
    setTimeout(() => {
      announcer.textContent = "";
      button.removeAttribute("data-copied");
      icon?.setAttribute("href", "#icon-copy");
    }, COPIED_MS);
  }

  document.addEventListener("click", ({ target }) => {
    document.getElementById("request-failed").hidden = true;
    closeMenus(target);
    const toggle = target.closest(".sidebar-toggle");
    toggle?.setAttribute("aria-expanded", toggle.getAttribute("aria-expanded") === "false");
    const copyButton = target.closest("[data-copy]");
    if (copyButton) copy(copyButton);
  });

  // A tap closes them on its click: on a phone, closing earlier would move what the finger is on.
  document.addEventListener("focusin", ({ target }) => target.matches(":focus-visible") && closeMenus(target));
  addEventListener("blur", () => closeMenus(null));

  for (const tab of document.querySelectorAll(".tabs [aria-current]")) {
    const row = tab.parentElement;
    row.scrollLeft = tab.offsetLeft - row.offsetLeft - (row.clientWidth - tab.offsetWidth) / 2;
  }

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (key === "Enter" && target.matches("[data-no-submit]")) event.preventDefault();
    if (key !== "Escape") return;
    const [menu] = openMenus();
    const toggle = document.querySelector(".sidebar-toggle[aria-expanded='true']");
    if (menu) {
      menu.open = false;
      menu.querySelector("summary").focus();
    } else if (toggle) {
      toggle.setAttribute("aria-expanded", "false");
      toggle.focus();
    }
  });

  document.addEventListener("change", ({ target }) => {
    if (target.matches("[data-autosubmit]")) target.form.requestSubmit();
  });

  // A double click must not create something twice. htmx has already prevented the forms that it sends.
  const justSent = new WeakSet();
  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
    if (justSent.has(form)) return event.preventDefault();
    justSent.add(form);
    setTimeout(() => justSent.delete(form), RESUBMIT_MS);
  });

  // Leaving a long form by a link would lose what was typed. Sending it, or Cancelar, is a choice already made.
  let hasUnsavedInput = Boolean(document.querySelector("[data-warn-unsaved='refused']"));
  document.addEventListener("input", ({ target }) => {
    hasUnsavedInput ||= Boolean(target.closest("[data-warn-unsaved]") && !target.closest("[data-not-saved]"));
  });
  document.addEventListener("submit", () => (hasUnsavedInput = false));
  document.addEventListener("click", ({ target }) => (hasUnsavedInput &&= !target.closest("[data-leaves]")));
  addEventListener("beforeunload", (event) => hasUnsavedInput && event.preventDefault());

  // Signing in again in another tab replaces the CSRF token that this page was drawn with.
  const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
  document.addEventListener("submit", ({ target }) => {
    const field = target.elements.csrfmiddlewaretoken;
    if (field && csrfToken()) field.value = csrfToken();
  });
  document.addEventListener("htmx:configRequest", ({ detail }) => {
    if (!csrfToken()) return;
    detail.headers["X-CSRFToken"] = csrfToken();
    delete detail.parameters.csrfmiddlewaretoken;
  });

  function showFailure(cause, text) {
    const toast = document.getElementById("request-failed");
    for (const line of toast.querySelectorAll("[data-cause]")) line.hidden = line.dataset.cause !== cause;
    if (text) toast.querySelector("[data-cause]:not([hidden])").textContent = text;
    toast.hidden = false;
  }

  // An expired session answers with the sign-in page, which must not land inside a fragment.
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (new URL(detail.xhr.responseURL).pathname !== document.body.dataset.signInUrl) return;
    detail.shouldSwap = false;
    showFailure("signed-out");
  });

  function explainFailure({ target, detail: { xhr, requestConfig } }) {
    const isText = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
    if (xhr.status === 404 && isText) return showFailure("gone", xhr.responseText);
    if (xhr.status === 403 || xhr.status === 404) return showFailure("refused");
    // A button such as Probar may have done its work although the answer was lost.
    const wasPressed = requestConfig.verb === "post" && target.matches("button, form");
    showFailure(wasPressed && !target.matches("[data-safe-to-repeat]") ? "unknown" : "offline");
  }
  document.addEventListener("htmx:sendError", explainFailure);
  document.addEventListener("htmx:timeout", ({ target }) => showFailure(target.matches("[data-safe-to-repeat]") ? "offline" : "unknown"));
  document.addEventListener("htmx:responseError", explainFailure);
  document.addEventListener("htmx:afterSwap", () => (document.getElementById("request-failed").hidden = true));

  // A turn deleted while it ran, with its contact or its conversation, would be asked for forever.
  document.addEventListener("htmx:responseError", ({ target, detail }) => {
    if (detail.xhr.status !== 404 || !target.matches(".turn")) return;
    target.remove();
    document.getElementById("request-failed").hidden = true;
  });

  // A row's button, such as a switch, reloads its page. The row stays where it was on the screen, with the focus.
  const PLACE = "place-in-page";
  const here = () => location.pathname + location.search;
  document.addEventListener("submit", ({ target, submitter }) => {
    if (!submitter?.matches(".item *, [role='switch']")) return;
    const place = { page: here(), action: target.getAttribute("action"), top: target.getBoundingClientRect().top };
    sessionStorage.setItem(PLACE, JSON.stringify(place));
  });
  function returnToPlace() {
    const place = JSON.parse(sessionStorage.getItem(PLACE));
    sessionStorage.removeItem(PLACE);
    // A refusal at the top of the page matters more.
    if (place?.page !== here() || document.querySelector("main > [role='alert']")) return;
    const form = [...document.forms].find((each) => each.getAttribute("action") === place.action);
    if (!form) return;
    scrollBy({ top: form.getBoundingClientRect().top - place.top, behavior: "instant" });
    form.querySelector("button").focus({ preventScroll: true });
  }
  returnToPlace();

  function focusFirstInvalid(root) {
    const field = root.querySelector("[aria-invalid='true']");
    for (let box = field?.closest("details"); box; box = box.parentElement.closest("details")) box.open = true;
    field?.focus({ preventScroll: true });
    // Centred, or its message could lie under the bar of buttons.
    field?.scrollIntoView({ block: "center" });
  }
  // A notice at the top, such as why the form was not saved, must not be scrolled away.
  if (!document.querySelector("main > [role='alert']")) focusFirstInvalid(document);
  document.addEventListener("htmx:afterSettle", ({ target }) => target.matches("form") && focusFirstInvalid(target));
})();
