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
  });

  form.addEventListener("htmx:beforeRequest", () => (sentText = message.value));

  document.addEventListener("htmx:beforeSwap", () => {
    // Somebody who scrolled up to read is left where they are.
    isFollowing = form.getBoundingClientRect().top < innerHeight;
  });

  document.addEventListener("htmx:afterSwap", ({ detail }) => {
    if (detail.target.id === "transcript") {
      message.value = message.value.startsWith(sentText) ? message.value.slice(sentText.length) : message.value;
      document.getElementById("chat-errors").replaceChildren();
    }
    if (isFollowing) showLatest();
  });

  if (document.querySelector(".turn")) showLatest();
  if (hasKeyboard) message.focus({ preventScroll: true });
})();
