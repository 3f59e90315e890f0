"use strict";

(() => {
  const form = document.getElementById("composer");
  if (!form) return;
  const message = form.elements.text;
  const hasKeyboard = matchMedia("(pointer: fine)").matches;
  const showLatest = () => form.scrollIntoView({ block: "nearest" });
  let sentText = "";
  let isFollowing = true;

  message.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || !hasKeyboard) return;
    event.preventDefault();
    form.requestSubmit();
  });

  form.addEventListener("click", ({ target }) => {
    const command = target.closest("[data-command]")?.dataset.command;
    if (!command) return;
    message.value = command;
    message.focus();
    const { blank } = target.closest("[data-blank]").dataset;
    const start = command.indexOf(blank);
    if (start >= 0) message.setSelectionRange(start, start + blank.length);
  });

  // Tools and models are changed in other tabs while the chat stays open. A failure leaves the page as it is.
  async function refresh() {
    const response = await fetch(location.href, { redirect: "manual" }).catch(() => null);
    if (!response?.ok) return;
    const latest = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const shown of document.querySelectorAll("[data-kept-fresh]")) {
      const fresh = latest.getElementById(shown.id);
      if (fresh && !fresh.isEqualNode(shown)) shown.replaceWith(fresh);
    }
  }
  addEventListener("focus", refresh);

  // A message whose answer was lost may have arrived. Sent again under the same id, it is not said twice.
  const unanswered = new Map();
  form.addEventListener("htmx:configRequest", ({ target, detail }) => {
    if (target !== form) return;
    const text = message.value.trim();
    if (!unanswered.has(text)) unanswered.set(text, `studio-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`);
    detail.parameters.message_id = unanswered.get(text);
  });

  form.addEventListener("htmx:beforeRequest", () => (sentText = message.value));

  document.addEventListener("htmx:beforeSwap", () => {
    // Somebody who scrolled up to read is left where they are.
    isFollowing = form.getBoundingClientRect().top < innerHeight;
  });

  document.addEventListener("htmx:afterSwap", ({ detail }) => {
    if (detail.target.id === "transcript") {
      unanswered.delete(sentText.trim());
      message.value = message.value.startsWith(sentText) ? message.value.slice(sentText.length) : message.value;
      document.getElementById("chat-errors").replaceChildren();
    }
    if (isFollowing) showLatest();
    if (!document.querySelector(".turn[hx-get]")) refresh();
  });

  if (document.querySelector(".turn")) showLatest();
  if (hasKeyboard) message.focus({ preventScroll: true });
})();
